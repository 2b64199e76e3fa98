"""``glarray.compile``: traces a function once, and then replays its instructions."""
