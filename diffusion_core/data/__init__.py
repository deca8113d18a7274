"""Data sets: their truth, their training points, their units and their files."""
