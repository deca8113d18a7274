"""The tabs of the Flow matching page."""
