"""Change a file's content, preserving its owner, mode, extended attributes and hard links."""

import errno
import os
import shutil
import sys
import tempfile
from pathlib import Path

from engine.errors import InputError


def _write_temporary_file(file: Path, data: bytes, suffix: str) -> Path:
    """Write `data` durably to a new file in the directory of `file`."""
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=".docverb-", suffix=suffix)
    try:
        with open(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)
    except BaseException:
        Path(name).unlink()
        raise
    return Path(name)


def _replace_atomically(file: Path, data: bytes) -> bool:
    """Rename a new file over `file`. Return False, with `file` unchanged, if that would lose metadata."""
    file_stat = file.stat()
    # Python has an API for extended attributes, and thus for ACLs, only on Linux.
    if sys.platform != "linux" or file_stat.st_nlink > 1:
        return False
    temporary_file = _write_temporary_file(file, data, ".new")
    try:
        os.chown(temporary_file, file_stat.st_uid, file_stat.st_gid)
        for name in os.listxattr(temporary_file):
            if name.startswith("system."):  # An ACL inherited from the directory.
                os.removexattr(temporary_file, name)
        for name in os.listxattr(file):
            os.setxattr(temporary_file, name, os.getxattr(file, name))
        shutil.copymode(file, temporary_file)
        temporary_file.replace(file)
    except OSError:
        return False
    finally:
        temporary_file.unlink(missing_ok=True)
    return True


def _write_in_place(file: Path, data: bytes) -> None:
    """Overwrite the inode without truncating it first, so the file is never empty."""
    with file.open("r+b") as stream:
        stream.write(data)
        stream.truncate()
        os.fsync(stream.fileno())


def overwrite_file(file: Path, old_data: bytes, new_data: bytes) -> None:
    """Change the content of `file` from `old_data` to `new_data`. Raises PermissionError for a read-only file.

    An in-place write is rolled back on failure. If the process is killed, a `.docverb-*.orig` file has `old_data`.
    """
    if not file.stat().st_mode & 0o222 or not os.access(file, os.W_OK):
        raise PermissionError(errno.EACCES, "read-only")
    if file.read_bytes() != old_data:
        raise InputError(f"cannot fix {file}: it differs from what was reviewed")
    if _replace_atomically(file, new_data):
        return
    backup_file = _write_temporary_file(file, old_data, ".orig")
    try:
        _write_in_place(file, new_data)
    except BaseException:
        try:
            if file.read_bytes() != old_data:
                _write_in_place(file, old_data)
        except OSError as error:
            raise InputError(f"cannot write {file}: {error.strerror}; its old content is in {backup_file}") from None
        backup_file.unlink()
        raise
    backup_file.unlink()
