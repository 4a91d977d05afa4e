"""Replacing files and folders while hooks may be running from them."""

from __future__ import annotations

import os
import sys

from ..text import files


def write_atomically(path: str | os.PathLike[str], content: bytes, mode: int = files.SHARED) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    files.replace(os.fspath(path), content, mode=mode)


def swap_into_place(staged: str, folder: str) -> None:
    """Rename `staged` to `folder`, in one step where the system can. An old folder becomes `staged`."""
    if not os.path.exists(folder):
        os.rename(staged, folder)
    elif not _swap_in_one_step(os.fsencode(staged), os.fsencode(folder)):
        aside = f"{staged}.{os.getpid()}"
        os.rename(folder, aside)
        try:
            os.rename(staged, folder)
        except OSError:
            os.rename(aside, folder)
            raise
        os.rename(aside, staged)


def _swap_in_one_step(first: bytes, second: bytes) -> bool:
    at_fdcwd, rename_exchange, rename_swap = -100, 2, 2
    try:
        import ctypes

        if sys.platform == "linux":
            return bool(ctypes.CDLL(None).renameat2(at_fdcwd, first, at_fdcwd, second, rename_exchange) == 0)
        return sys.platform == "darwin" and ctypes.CDLL(None).renamex_np(first, second, rename_swap) == 0
    except (ImportError, AttributeError, OSError):
        return False
