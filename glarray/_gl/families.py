"""What a driver's names say about its device: who built it, and what OpenGL does not report.

Layers such as ANGLE, Zink and Direct3D put the GPU's own name inside theirs, so every pattern
searches the whole text.
"""

import re
from typing import Literal

Family = Literal["software", "nvidia", "amd", "intel", "other"]


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_SOFTWARE = _any_of(
    "llvmpipe", "softpipe", "swrast", "swiftshader", "software", "basic render", "gdi generic"
)
_MAKERS: dict[Family, re.Pattern[str]] = {
    "nvidia": _any_of("nvidia", "geforce", "quadro", "nouveau"),
    "amd": _any_of(r"\bamd\b", r"\bati\b", "radeon"),
    "intel": _any_of("intel"),
}
_EMULATES_DOUBLES = _any_of(
    # Intel from Ice Lake to Alchemist: Mesa adds a code name, and other drivers give the brand.
    r"intel.*\((ICL|EHL|JSL|TGL|RKL|ADL|RPL|DG1|DG2|SG1|ATS)",
    r"intel.*(\bXe\b|\bArc\S* (Pro )?A\d|UHD Graphics P?7\d\d|Plus Graphics(?! 6\d\d))",
    r"\bApple [MA]\d",
    r"adreno|\bFD\d{3}\b",
    r"\bmali\b",
)
_INTEGRATED_RADEON = _any_of(
    r"Radeon(\(TM\))? (Graphics|(RX )?Vega( \d+| Mobile)? G|\d{3}M\b|80\d0S\b)",
    "raven|picasso|renoir|vangogh|rembrandt|raphael|mendocino|phoenix|gfx1103|gfx115",
)


def family_of(renderer: str, vendor: str = "") -> Family:
    """The kind of device. The vendor may be a layer's, so it only decides if the renderer can't."""
    if is_software(renderer):
        return "software"
    for name in (renderer, vendor):
        for family, pattern in _MAKERS.items():
            if pattern.search(name):
                return family
    return "other"


def is_software(renderer: str) -> bool:
    """Whether a ``GL_RENDERER`` string names a driver that runs on the CPU."""
    return _SOFTWARE.search(renderer) is not None


def lacks_double_hardware(renderer: str) -> bool:
    """Whether this GPU is known to have doubles only if its driver emulates them."""
    return _EMULATES_DOUBLES.search(renderer) is not None


def is_integrated_radeon(renderer: str) -> bool:
    """Whether this is a GPU whose "dedicated" memory is only what the firmware set aside."""
    return _INTEGRATED_RADEON.search(renderer) is not None
