"""The roundings of whole numbers that sizes, tiles and work groups need."""


def ceil_div(dividend: int, divisor: int) -> int:
    """The quotient, rounded up: how many groups of ``divisor`` hold ``dividend`` things."""
    return -(-dividend // divisor)


def round_up(value: int, step: int) -> int:
    """The least multiple of ``step`` that is not below ``value``."""
    return ceil_div(value, step) * step


def floor_power_of_two(value: int) -> int:
    """The largest power of two that is not above ``value``, or 0 if that is 0."""
    return 1 << value.bit_length() >> 1


def ceil_power_of_two(value: int) -> int:
    """The least power of two that is not below a positive ``value``."""
    return 1 << (value - 1).bit_length()


def floor_log2(value: int) -> int:
    """The number of the highest bit of a positive ``value``. For a power of two, its shift."""
    return value.bit_length() - 1


def ceil_log2(value: int) -> int:
    """The doublings that take 1 to a positive ``value``, or past it."""
    return (value - 1).bit_length()


def round_up_to_bits(value: int, bits: int) -> int:
    """``value`` rounded up to so many significant bits, so that nearby sizes become equal."""
    return round_up(value, 1 << max(value.bit_length() - bits, 0))
