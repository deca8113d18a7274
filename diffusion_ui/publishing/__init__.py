"""Static pages for a class with no server. docs/teaching.md describes them."""
