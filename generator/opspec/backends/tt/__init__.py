"""Tenstorrent."""
