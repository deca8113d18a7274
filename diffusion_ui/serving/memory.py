"""Keeping a server's memory close to what it uses."""

import ctypes
import platform

_M_ARENA_MAX = -8  # of malloc.h


def share_one_heap() -> None:
    """glibc gives threads heaps of their own, and each keeps what it has freed. With a thread for
    every run of a page, that came to a third of a full server's memory."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
