"""JSON Lines files of typed rows: written whole, or appended to so that a crash loses no row."""

import codecs
import fcntl
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec
from filelock import FileLock

from modelshield.errors import InputError, bad_line
from modelshield.files import atomic, flush

Item = TypeVar("Item")

MAX_LINE_BYTES = 64_000_000

log = logging.getLogger(__name__)


def numbered(path: Path, kind: type[Item]) -> Iterator[tuple[int, Item]]:
    """Each row with its line number."""
    decode = msgspec.json.Decoder(kind).decode
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    with file:
        for number, raw in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(raw) > MAX_LINE_BYTES:
                raise bad_line(path, number, f"longer than the limit of {MAX_LINE_BYTES:,} bytes")
            line = raw.removeprefix(codecs.BOM_UTF8)
            if not line or line.isspace():
                continue
            try:
                yield number, decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                if not _is_torn(line):
                    raise bad_line(path, number, error) from None
                log.warning("%s, line %d: left out a row that was cut short", path, number)


def read(path: Path, kind: type[Item]) -> list[Item]:
    return [item for _, item in numbered(path, kind)]


def read_one(path: Path, kind: type[Item]) -> Item:
    (item,) = read(path, kind)
    return item


def encode(items: Iterable[Any]) -> bytes:
    return msgspec.json.Encoder().encode_lines(items)


def write(path: Path, items: Iterable[Any]) -> None:
    with atomic(path) as draft:
        draft.write_bytes(encode(items))


def append(path: Path, items: Iterable[Any], *, sync: bool = True) -> None:
    """Add rows to a file that only its owner can read. With `sync`, they survive a power cut.

    If they cannot all be written, as on a full disk, the file is left as it was.
    """
    unwritten = memoryview(encode(items))
    path.parent.mkdir(parents=True, exist_ok=True)
    with _locked(path) as file:
        _finish_last_line(file)
        start = file.seek(0, os.SEEK_END)
        try:
            while unwritten:
                unwritten = unwritten[file.write(unwritten) :]
            if sync:
                os.fsync(file.fileno())
        except OSError:
            file.truncate(start)
            raise
    if sync and not start:
        flush(path.parent)


def remove(path: Path, kind: type[Item], unwanted: Callable[[Item], bool]) -> int:
    """Rewrite a file without some rows, and count them. Others may go on appending meanwhile."""
    decode = msgspec.json.Decoder(kind).decode
    removed = number = 0

    def copy(source: BinaryIO, target: BinaryIO, end: int) -> None:
        nonlocal removed, number
        while source.tell() < end:
            line, number = source.readline(), number + 1
            try:
                drop = bool(line.strip()) and unwanted(decode(line.removeprefix(codecs.BOM_UTF8)))
            except (ValueError, RecursionError) as error:
                raise bad_line(path, number, error) from None
            removed += drop
            if not drop:
                target.write(line)
        target.flush()
        os.fsync(target.fileno())

    def end_of(file: BinaryIO) -> int:
        _finish_last_line(file)
        return file.seek(0, os.SEEK_END)

    draft = path.with_name(f".{path.name}.rewritten")
    with FileLock(path.with_name(f".{path.name}.rewriting")), path.open("rb") as source:
        try:
            with open(draft, "wb", opener=_private) as target:
                # Writers wait only while we copy the rows that came during the bulk of the work.
                with _locked(path) as file:
                    end = end_of(file)
                copy(source, target, end)
                with _locked(path) as file, path.open("rb") as tail:
                    last = end_of(file)
                    tail.seek(end)
                    copy(tail, target, last)
                    if removed:
                        os.chown(draft, path.stat().st_uid, -1)
                        draft.replace(path)
                        flush(path.parent)
        finally:
            draft.unlink(missing_ok=True)
    return removed


def _private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


@contextmanager
def _locked(path: Path) -> Iterator[BinaryIO]:
    while True:
        with open(path, "a+b", buffering=0, opener=_private) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            # While we waited, `remove` may have put another file in this one's place.
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                yield file
                return


def _is_torn(line: bytes) -> bool:
    """Whether this is the start of a row whose writer was killed before it reached the end."""
    if line.endswith(b"\n") or not line.startswith(b"{"):
        return False
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        return "truncated" in str(error)
    return False


def _finish_last_line(file: BinaryIO) -> None:
    end = file.seek(0, os.SEEK_END)
    file.seek(max(0, end - 1))
    if file.read(1) in (b"", b"\n"):
        return
    file.seek(max(0, end - MAX_LINE_BYTES))
    last = file.read().rpartition(b"\n")[2]
    if _is_torn(last):
        file.truncate(end - len(last))
    else:
        file.write(b"\n")
