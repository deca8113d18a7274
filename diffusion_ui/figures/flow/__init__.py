"""The figures of the Flow matching page."""
