"""Writing a file whole or not at all."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from arrayscore.errors import InputError, Message
from arrayscore.files.messages import Notice, Problem


def require_writable(path: Path) -> None:
    """Refuse, before long work, a file that could not be written at its end."""
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(Problem.NOT_WRITABLE, path=path, folder=folder)


def write_atomically(path: Path, content: bytes | str, *, durable: bool = True) -> None:
    """Replace ``path`` with ``content`` (text as UTF-8). A failure leaves the old file whole.

    A file that is not ``durable`` is written sooner, and may not outlast a power cut.
    """
    with replacing(path, durable=durable) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of ``path`` once it is written whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_table(path: Path, content: bytes) -> None:
    """Write a table, or where Excel holds it open on Windows, write it beside itself and say so."""
    beside = path.with_name(f"{path.stem} (new){path.suffix}")
    try:
        write_atomically(path, content)
    except PermissionError:
        write_atomically(beside, content)
        notice = Message(Notice.OPEN_ELSEWHERE, path=path, copy=beside.name)
        logging.getLogger("arrayscore").warning(notice)
    else:
        with suppress(OSError):
            beside.unlink(missing_ok=True)
