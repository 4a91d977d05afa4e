"""Correct a coding agent once, and it stays corrected.

The names in `__all__` are the public interface; every submodule is private.
"""

__all__ = [
    "CorrectionMemoryError",
    "InvalidInputError",
    "NotFoundError",
    "Record",
    "Stats",
    "StoreError",
    "build_correction_preamble",
    "correction_list",
    "correction_stats",
    "correction_update",
    "detect_agent_type",
    "get_corrections",
    "log_correction",
    "mark_applied",
    "memory_store",
]


def __getattr__(name: str) -> object:
    # Hooks import this package too, and cannot afford what the interface imports.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
