"""Seeing which kernels run, and how long they take."""

from glarray._runtime.profile import Profile, profile

__all__ = ["Profile", "profile"]
