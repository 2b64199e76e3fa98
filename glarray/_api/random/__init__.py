"""NumPy's random interfaces. A draw without a size is a 0-d array, not a Python scalar."""
