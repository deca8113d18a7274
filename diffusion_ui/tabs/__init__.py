"""The larger tabs of the Tune and Data pages."""
