"""Devices, and running their tapes: plans, buffers, profiles and memory."""
