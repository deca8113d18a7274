"""Keeping a server's memory close to what it uses. Other C libraries than glibc do so unasked."""

import ctypes
import gc
import platform
import threading
import time

_M_ARENA_MAX = -8  # of malloc.h
_INTERVAL = 15  # seconds


def keep_lean() -> None:
    """glibc gives threads heaps of their own, and each keeps what it has freed. Have one heap,
    and return its free pages to the system now and then."""
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_ARENA_MAX, 1)

    def trim() -> None:
        while True:
            time.sleep(_INTERVAL)
            gc.collect()  # a removed file may hang in a cycle, and an idle server never looks
            libc.malloc_trim(0)

    threading.Thread(target=trim, daemon=True).start()
