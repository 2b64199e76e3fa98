"""Environment variables that a driver reads once, as it loads, and that no one else should see."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping


@contextlib.contextmanager
def suggested(variables: Mapping[str, str]) -> Iterator[None]:
    """Set those of the variables that the user has not set, for the length of the block."""
    added = {name: value for name, value in variables.items() if name not in os.environ}
    try:
        os.environ.update(added)
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
