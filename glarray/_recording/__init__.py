"""Tensors, and the functions that check an op and put it on the tape."""
