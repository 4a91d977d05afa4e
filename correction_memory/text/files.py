"""Careful file operations: nothing here leaves a file half-written."""

from __future__ import annotations

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

PRIVATE = 0o600
SHARED = 0o666  # Less the user's umask.
TEMPORARY_SUFFIX = ".cm-tmp"


def read(path: str, most_megabytes: int | None = None) -> bytes:
    """Reads a file. A missing one counts as empty."""
    try:
        with open(path, "rb", buffering=0) as file:
            if most_megabytes and os.fstat(file.fileno()).st_size > most_megabytes << 20:
                raise OSError(errno.EINVAL, f"it is larger than {most_megabytes} MB", path)
            return file.readall()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def listing(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def stamp(path: str) -> tuple[int, ...] | None:
    """Differs after any edit, even one that keeps the size and puts the old time back."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def create(path: str) -> bool:
    """Creates an empty file, and returns True to exactly one of several processes that try."""
    with suppress(FileExistsError), _opened(path, os.O_CREAT | os.O_EXCL):
        return True
    return False


def remove(path: str) -> bool:
    """Removes a file, and returns True to exactly one of several processes that try."""
    try:
        os.unlink(path)
    except FileNotFoundError:
        return False
    return True


def append(path: str, lines: bytes, *, mode: int = PRIVATE, durable: bool = True) -> int:
    """Adds whole lines in one write, and returns the file's new size.

    A durable append is synced, and taken back if it fails: its caller holds the lock.
    """
    with _opened(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, mode) as descriptor:
        size = os.lseek(descriptor, 0, os.SEEK_END)
        if size:
            os.lseek(descriptor, size - 1, os.SEEK_SET)
            if os.read(descriptor, 1) != b"\n":
                lines = b"\n" + lines
        try:
            _write(descriptor, lines, durable)
        except OSError as error:
            if durable:
                os.ftruncate(descriptor, size)
            error.filename = path
            raise
    if durable and not size:
        sync_folder(os.path.dirname(path))
    return size + len(lines)


def append_bounded(path: str, lines: bytes, most_bytes: int) -> None:
    """Appends to a note, and drops its older half once it is past the limit."""
    if append(path, lines, durable=False) > most_bytes:
        replace(path, read(path)[-(most_bytes // 2) :].partition(b"\n")[2], durable=False)


class Staged:
    """New content written beside its file, so that a full disk shows before anything has changed."""

    def __init__(self, path: str, data: bytes, *, mode: int = PRIVATE, durable: bool = True) -> None:
        self._path = os.path.realpath(path)  # Write through a symlink, never over it.
        self._durable = durable
        folder, name = os.path.split(self._path)
        self._temporary = os.path.join(folder, f".{name[:40]}.{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")
        check_writable(self._path)
        try:
            with _opened(self._temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode) as descriptor:
                self._keep_permissions()
                _write(descriptor, data, durable)
        except BaseException as error:
            self.discard()
            if isinstance(error, OSError):
                error.filename = path  # The user has never heard of the temporary file.
            raise

    def publish_to_all_links(self) -> None:
        """Publishes, but overwrites a file with hard links, since a rename would part it from them."""
        if not os.path.exists(self._path) or os.stat(self._path).st_nlink < 2:
            try:
                self.publish()
                return
            except PermissionError:
                if os.name != "nt":  # Windows lets a file that is held open be written, but not replaced.
                    raise
        data = read(self._temporary)
        self.discard()
        with open(self._path, "r+b", buffering=0) as file:
            _write(file.fileno(), data, durable=False)
            file.truncate(len(data))
            os.fsync(file.fileno())

    def publish(self) -> None:
        for attempts_left in range(20, -1, -1):
            try:
                os.replace(self._temporary, self._path)
                break
            except PermissionError:
                # Windows refuses while a reader has the file open.
                if os.name != "nt" or not self._durable or not attempts_left:
                    raise
                time.sleep(0.05)
        if self._durable:
            sync_folder(os.path.dirname(self._path))

    def discard(self) -> None:
        with suppress(OSError):
            remove(self._temporary)

    def _keep_permissions(self) -> None:
        with suppress(FileNotFoundError, PermissionError):
            status = os.stat(self._path)
            os.chmod(self._temporary, status.st_mode & 0o7777)
            if hasattr(os, "chown"):
                os.chown(self._temporary, status.st_uid, status.st_gid)


def replace(path: str, data: bytes, *, mode: int = PRIVATE, durable: bool = True) -> None:
    staged = Staged(path, data, mode=mode, durable=durable)
    try:
        staged.publish()
    except BaseException:
        staged.discard()
        raise


def save(path: str, data: bytes) -> None:
    """Writes where the user said, which may be a device. A full disk leaves the file as it was."""
    if os.path.isfile(path) or not os.path.exists(path):
        return replace(path, data, mode=SHARED)
    try:
        with open(path, "wb") as file:
            file.write(data)
    except OSError as error:
        error.filename = path
        raise


def explained(error: OSError, path: str) -> str:
    """Names the file, the cause and the cure. `path` is for an error that names no file."""
    path = error.filename or path
    link = path
    while not os.path.lexists(link) and os.path.dirname(link) != link:
        link = os.path.dirname(link)
    if os.path.islink(link) and not os.path.exists(link):
        return f"{link}: it is a link to {os.readlink(link)}, which does not exist; mend or remove the link."
    is_full = error.errno in (errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", errno.ENOSPC))
    cure = "free some disk space" if is_full else "check the path and its permissions"
    return f"{path}: {error.strerror}; {cure}."


def check_writable(path: str) -> None:
    """Refuses a read-only file, which a rename would replace against its owner's wish."""
    target = path if os.path.exists(path) else os.path.dirname(path)
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), target)
    if os.name == "nt" and os.path.isfile(path):
        try:
            open(path, "r+b").close()
        except PermissionError:
            raise PermissionError(errno.EACCES, "another program has it open", path) from None


def real_path(path: str) -> str:
    r"""Follows links, and drops the `\\?\` that some Windows programs put before a path."""
    if os.name == "nt":
        path = path.replace("\\\\?\\UNC\\", "\\\\").removeprefix("\\\\?\\")
    return os.path.realpath(path)


def remove_temporaries(folder: str) -> None:
    """Clears what a killed writer left behind."""
    for name in listing(folder):
        if name.endswith(TEMPORARY_SUFFIX):
            remove(os.path.join(folder, name))


def sync_folder(folder: str) -> None:
    # Windows and some network file systems cannot do it.
    with suppress(OSError), _opened(folder, os.O_RDONLY) as descriptor:
        os.fsync(descriptor)


@contextmanager
def _opened(path: str, flags: int, mode: int = PRIVATE) -> Iterator[int]:
    descriptor = os.open(path, flags | getattr(os, "O_BINARY", 0), mode)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _write(descriptor: int, data: bytes, durable: bool) -> None:
    remaining = memoryview(data)
    while remaining:
        remaining = remaining[os.write(descriptor, remaining) :]
    if durable:
        os.fsync(descriptor)
