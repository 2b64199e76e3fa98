"""The iterations behind eigenvalues and singular values: Jacobi's, and Francis's QR."""
