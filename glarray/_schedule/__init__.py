"""From a program and a target to steps. A pure function: it needs no context and no data."""
