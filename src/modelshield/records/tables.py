"""The rows of a user's file, in whichever format it is, each with its place in the file."""

import re
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from modelshield.errors import InputError, bad_line
from modelshield.records.delimited import IsField, delimited_rows, looks_like_header

MAX_FILE_BYTES = 2_000_000_000
MAX_TEXT_CHARACTERS = 1_000_000
UTF8 = "UTF-8"

# Named fields, or a bare text such as a plain line.
Row = Mapping[str, object] | str

# Decimals stay as they were written, so that an answer of 1.50 is not read as 1.5.
_JSON = msgspec.json.Decoder(float_hook=str)
_JSON_ERRORS = (msgspec.DecodeError, RecursionError)
_BETWEEN_JSON_ROWS = re.compile(rb"[\s,]*")
_LONE_SURROGATE = re.compile(rb"\\ud[89ab]\w\w(?!\\ud[c-f])[^\\]", re.IGNORECASE)
_OPENS_JSON = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:|[\[{]$')


class _TextFile(NamedTuple):
    path: Path
    encoding: str


def read_rows(
    path: Path, is_field: IsField, encoding: str = UTF8, has_header: bool = True
) -> Iterator[tuple[str, Row]]:
    """Yield (place, row). `is_field` knows the wanted names, which tell a header from a title."""
    try:
        _check_file(path)
        unit, file = "line", _TextFile(path, encoding)
        rows: Iterator[tuple[int, object]]
        match path.suffix.lower():
            case ".json" | ".jsonl" | ".ndjson":
                rows = _json_rows(file)
            case ".csv" | ".tsv":
                rows = delimited_rows(path, _lines(file), is_field, MAX_TEXT_CHARACTERS, has_header)
            case ".parquet":
                unit, rows = "row", _parquet_rows(path, is_field)
            case _:
                rows = _plain_rows(file, is_field)
        for number, row in rows:
            place = f"{path}, {unit} {number}"
            if not isinstance(row, dict | str):
                raise InputError(f"{place}: a row must be a JSON object or a string")
            yield place, row
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error


def _check_file(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: this is a {'folder' if path.is_dir() else 'stream'}, not a file")
    if status.st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: the file is over the limit of {MAX_FILE_BYTES:,} bytes")


def _lines(file: _TextFile, longest: int = -1) -> Iterator[str]:
    """Yield lines that end in LF, in pieces where they are longer than `longest`."""
    number = 1
    with file.path.open(encoding="utf-8-sig" if file.encoding == UTF8 else file.encoding) as text:
        try:
            while line := text.readline(longest):
                yield line
                number += line.endswith("\n")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                # The decoder reads ahead, so the bad byte may lie some lines further on.
                number += error.object.count(b"\n", 0, error.start)
            cause = f"this is not {file.encoding} text; save it as {file.encoding}"
            raise bad_line(file.path, number, cause) from error


def _filled_lines(file: _TextFile, longest: int = -1) -> Iterator[tuple[int, str]]:
    return ((n, line) for n, line in enumerate(_lines(file, longest), 1) if not line.isspace())


def _opening(file: _TextFile) -> tuple[int, str]:
    number, line = next(_filled_lines(file, MAX_TEXT_CHARACTERS), (1, ""))
    return number, line.strip()


def _plain_rows(file: _TextFile, is_field: IsField) -> Iterator[tuple[int, str]]:
    path = file.path
    number, opening = _opening(file)
    if "\0" in opening:
        raise bad_line(path, number, f"this is not {file.encoding} text: it has null bytes")
    if _OPENS_JSON.match(opening) or looks_like_header(opening, is_field):
        cause = "this looks like JSON or a table; end the file's name in .json, .csv or .tsv"
        raise bad_line(path, number, cause)
    for number, line in _filled_lines(file, MAX_TEXT_CHARACTERS + 1):
        text = line.removesuffix("\n")
        if len(text) > MAX_TEXT_CHARACTERS:
            cause = f"the line is over the limit of {MAX_TEXT_CHARACTERS:,} characters"
            raise bad_line(path, number, cause)
        yield number, text


def _json_rows(file: _TextFile) -> Iterator[tuple[int, object]]:
    _, opening = _opening(file)
    is_array = opening.startswith("[")
    spans_lines = is_array or opening == "{"
    for number, text in _json_spans(file, is_array) if spans_lines else _filled_lines(file):
        try:
            yield number, _JSON.decode(text)
        except _JSON_ERRORS as error:
            data = text.encode() if isinstance(text, str) else bytes(text)
            raise _broken_json(file.path, number, data, error) from error


def _json_spans(file: _TextFile, is_array: bool) -> Iterator[tuple[int, msgspec.Raw]]:
    """Split an array, or a run of indented objects, into rows that are not yet decoded."""
    # As one str, a file with a single emoji would take four bytes a character.
    data = b"".join(piece.encode() for piece in _lines(file, MAX_TEXT_CHARACTERS))
    try:
        if is_array:
            spans = msgspec.json.decode(data, type=list[msgspec.Raw])
        else:
            spans = msgspec.json.Decoder(msgspec.Raw).decode_lines(data)
    except _JSON_ERRORS as error:
        raise _broken_json(file.path, 1, data, error) from error
    number, start = 1, 0
    end = data.index(b"[") + 1 if is_array else 0
    for span in spans:
        gap = _BETWEEN_JSON_ROWS.match(data, end)
        assert gap is not None
        number += data.count(b"\n", start, gap.end())
        start, end = gap.end(), gap.end() + len(span)
        yield number, span


def _broken_json(path: Path, first_line: int, data: bytes, error: Exception) -> InputError:
    byte = re.search(r"\(byte (\d+)\)", str(error))
    offset = min(int(byte[1]) if byte else len(data), len(data.rstrip()))
    cause = str(error).removeprefix("JSON is malformed: ")
    # msgspec reports this one as a short escape or a cut file.
    if _LONE_SURROGATE.search(data[max(0, offset - 14) : offset + 14]):
        cause = "a text has a lone surrogate, which is half of a character"
    return bad_line(path, first_line + data.count(b"\n", 0, offset), f"broken JSON: {cause}")


def _parquet_rows(path: Path, is_field: IsField) -> Iterator[tuple[int, object]]:
    import pyarrow.parquet  # Slow to import, and only this format needs it.

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            # Other columns may hold images or vectors. Messages need only their names.
            unread = dict.fromkeys(file.schema_arrow.names)
            batches = file.iter_batches(1024, columns=list(filter(is_field, unread)) or None)
            rows = (unread | row for batch in batches for row in batch.to_pylist())
            yield from enumerate(rows, 1)
    except (pyarrow.ArrowException, UnicodeDecodeError) as error:
        raise InputError(f"{path}: this cannot be read as Parquet: {error}") from error
