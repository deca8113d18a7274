"""A visitor's state, and the link that stands for it."""
