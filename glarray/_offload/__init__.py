"""``glarray.numpy``: chooses, call by call, between NumPy and glarray's public functions."""
