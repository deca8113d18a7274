"""Sharing one server: cost limits, the queue and progress."""
