"""Functions that summarize an array over its axes."""
