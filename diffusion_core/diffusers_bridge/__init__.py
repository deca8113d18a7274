"""To and from Hugging Face diffusers. Importing this needs neither it nor PyTorch."""
