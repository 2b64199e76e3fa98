"""The standard's inspection API."""

from __future__ import annotations

from typing import Any

from glarray import _dtypes
from glarray._api.conventions.arguments import device_of
from glarray._api.data_types import isdtype
from glarray._dtypes import DType
from glarray._graph.layout import MAX_DIMENSIONS
from glarray._runtime.device import Device, all_devices, default_device

__all__ = ["__array_api_version__", "__array_namespace_info__", "Device"]

__array_api_version__ = "2025.12"
_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", __array_api_version__)


def require_version(version: str | None) -> None:
    """Raise unless glarray implements this revision of the standard."""
    if version is not None and version not in _VERSIONS:
        raise ValueError(
            f"__array_namespace__: api_version must be one of {', '.join(_VERSIONS)},"
            f" got {version!r}"
        )


class Info:
    """What the namespace and its devices can do."""

    def capabilities(self) -> dict[str, Any]:
        """The optional parts of the standard."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MAX_DIMENSIONS,
        }

    def default_device(self) -> Device:
        """The device of arrays that name none."""
        return default_device()

    def devices(self) -> tuple[Device, ...]:
        """Every usable device, hardware first."""
        return all_devices()

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        """The dtypes that Python scalars and indices take on ``device``."""
        config = device_of("default_dtypes", device).config
        return {
            "real floating": config.default_float,
            "complex floating": _dtypes.complex_of(config.default_float),
            "integral": config.default_int,
            "indexing": config.default_int,
        }

    def dtypes(
        self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The dtypes of this ``kind`` that ``device`` can compute in, by name."""
        available = device_of("dtypes", device).config.dtypes
        return {
            name: dtype
            for name, dtype in _dtypes.BY_NAME.items()
            if dtype in available and (kind is None or isdtype(dtype, kind))
        }


def __array_namespace_info__() -> Info:  # noqa: N807
    """The object that reports capabilities, devices and dtypes."""
    return Info()
