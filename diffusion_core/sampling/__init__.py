"""Carrying particles and densities through a sampler's steps."""
