"""``python -m glarray info``: the default device, how it is used, and the software around it."""

from __future__ import annotations

import dataclasses
import platform
import warnings

import numpy as np

import glarray
from glarray import _dtypes
from glarray._flags import flags
from glarray._gl.registry import all_drivers, default_driver


def facts() -> dict[str, object]:
    """The report as JSON data."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        driver = default_driver()
    config = driver.config
    return {
        "renderer": driver.name,
        "vendor": driver.capabilities.vendor,
        "version": driver.capabilities.version_text,
        "context": driver.context.kind,
        **{field.name: getattr(config, field.name) for field in dataclasses.fields(config)},
        "dtypes": [name for name, dtype in _dtypes.BY_NAME.items() if dtype in config.dtypes],
        "default_float": config.default_float.name,
        "default_int": config.default_int.name,
        "memory_budget": driver.budget,
        "devices": [f"{other.index}: {other.name}" for other in all_drivers()],
        "flags": repr(flags),
        "glarray": glarray.__version__,
        "numpy": np.__version__,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "warnings": [str(each.message) for each in caught],
    }


def table(facts: dict[str, object]) -> str:
    """The report with a line for each fact."""
    width = max(map(len, facts))
    return "\n".join(
        f"{name:{width}}  {_text_of(value)}".replace("\n", "\n  " + " " * width).rstrip()
        for name, value in facts.items()
    )


def _text_of(value: object) -> str:
    return ", ".join(value) if isinstance(value, list) else str(value)
