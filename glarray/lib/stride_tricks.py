"""Read-only views whose elements overlap."""

from glarray._api.strides import as_strided, sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]
