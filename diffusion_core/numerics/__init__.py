"""Speed and plumbing: arrays, lattices, random streams, the cache and threads."""
