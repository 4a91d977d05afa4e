"""Failures that a person can cure. Each message is one line: the cause, then the cure."""


class CorrectionMemoryError(Exception):
    """Base class of every expected failure."""


class InvalidInputError(CorrectionMemoryError, ValueError):
    """A text, name, status or file that cannot be accepted."""


class NotFoundError(CorrectionMemoryError, LookupError):
    """No record, or more than one, has the given id."""


class StoreError(CorrectionMemoryError):
    """The store could not be read or written. Nothing was changed."""


class StoreBusyError(StoreError):
    """Another process kept the lock for too long."""
