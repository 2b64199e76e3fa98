"""Linear algebra: the ``linalg`` namespace, and the main one's products and diagonals."""
