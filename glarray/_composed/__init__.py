"""NumPy's functions that are short compositions of glarray's others, and so fuse as those do."""
