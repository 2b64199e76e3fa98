"""The devices, the settings, and the exceptions and warnings of glarray's own."""

from glarray._api.conventions.arguments import device_of
from glarray._errors import CompileError, DriverError, MemoryLimitWarning, SoftwareRendererWarning
from glarray._flags import flags
from glarray._runtime.device import Device, TextureConfig, all_devices

__all__ = [
    "CompileError",
    "DriverError",
    "MemoryLimitWarning",
    "SoftwareRendererWarning",
    "TextureConfig",
    "devices",
    "flags",
    "texture_config",
]


def devices() -> tuple[Device, ...]:
    """Every usable device, hardware first. This opens a context on each."""
    return all_devices()


def texture_config(device: Device | None = None) -> TextureConfig:
    """How glarray uses a device: its pipeline, limits, dtypes and texture formats."""
    return device_of("texture_config", device).config
