"""CSV and TSV as spreadsheets save them. Every cell stays text."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from modelshield.errors import bad_line

IsField = Callable[[str], bool]

MAX_TITLE_LINES = 20
_DELIMITERS = ",;\t"
_LONGEST_HEADER = 100_000


def delimited_rows(
    path: Path, lines: Iterator[str], is_field: IsField, longest_cell: int, has_header: bool
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row below the header, with the line on which it starts.

    Without a header, the columns are named by their numbers, from "1".
    """
    # The limit is shared by the whole process, so it is never lowered.
    csv.field_size_limit(max(longest_cell, csv.field_size_limit()))
    top = list(islice(lines, MAX_TITLE_LINES + 1))
    usual = "\t" if path.suffix.lower() == ".tsv" else ","
    skipped, delimiter = _find_header(top, usual + _DELIMITERS, is_field)
    skipped *= has_header  # Nothing tells a title from a first row.
    records = _records(path, chain(top[skipped:], lines), delimiter, skipped + 1)
    number, header = next(records, (1, []))
    if not has_header:
        records = chain([(number, header)], records)
        header = [str(column) for column in range(1, len(header) + 1)]
    while header and not header[-1]:
        header.pop()
    for name in filter(is_field, header):
        if header.count(name) > 1:
            raise bad_line(path, number, f"two columns are named {name!r}; rename one")
    width, model = len(header), "header" if has_header else "first row"
    for number, cells in records:
        if len(cells) < width or any(cells[width:]):
            cause = (
                f"the {model} has {width} columns and this row has {len(cells)}; "
                f"a text with {delimiter!r} or a line break in it needs double quotes around it"
            )
            raise bad_line(path, number, cause)
        if not has_header or cells[:width] != header:  # Joined files repeat their header.
            yield number, dict(zip(header, cells, strict=False))


def looks_like_header(line: str, is_field: IsField) -> bool:
    return _split(line, _DELIMITERS, is_field).known > 1


class _Split(NamedTuple):
    known: int  # Cells that name a wanted field.
    filled: int
    cells: int
    delimiter: str


def _split(line: str, delimiters: str, is_field: IsField) -> _Split:
    """Split a possible header at the delimiter that makes the most sense of it."""
    splits = []
    for delimiter in delimiters:
        cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter), [])
        names = [name for cell in cells if (name := cell.strip().strip('"'))]
        splits.append(_Split(sum(map(is_field, names)), len(names), len(cells), delimiter))
    return max(splits, key=lambda split: (split.known, split.cells))


def _find_header(top: list[str], delimiters: str, is_field: IsField) -> tuple[int, str]:
    """Return the header's index among the top lines, and its delimiter."""
    splits = [(index, _split(line, delimiters, is_field)) for index, line in enumerate(top)]
    splits = [(index, split) for index, split in splits if split.filled]
    # A title usually fills one cell, so the header is usually the first line that fills more.
    wide = next((at for at, (_, split) in enumerate(splits) if split.filled > 1), len(splits))
    first_wide = splits[wide : wide + 1]
    headers = [
        *((index, split) for index, split in first_wide if split.known > 1),
        *((index, split) for index, split in splits[: wide + 1] if split.known),
        # Further down, a single wanted name is more likely a value than a header.
        *((index, split) for index, split in splits if split.known > 1),
        *(first_wide or splits),  # No name is known: the message will list this line's.
    ]
    return next(((index, split.delimiter) for index, split in headers), (0, delimiters[0]))


def _records(
    path: Path, lines: Iterable[str], delimiter: str, number: int
) -> Iterator[tuple[int, list[str]]]:
    """Yield the stripped cells of each record that is not blank."""
    # csv's strict mode refuses a space after a closing quote, and its lax mode lets an unclosed
    # quote swallow the rows below. So the lax mode reads, and this pattern checks the quotes.
    cell = rf' *+(?:"(?:[^"]++|"")*+"[^\S{delimiter}]*+|(?!")[^{delimiter}]*+)'
    well_quoted = re.compile(f"{cell}(?:{delimiter}{cell})*+")
    record: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            record.append(line)
            yield line

    try:
        for cells in csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True):
            if not well_quoted.fullmatch("".join(record)):
                cause = 'a quote is not closed, or a quote inside a quoted cell is not doubled ("")'
                raise bad_line(path, number, cause)
            if any(stripped := [cell.strip() for cell in cells]):
                yield number, stripped
            number += len(record)
            record.clear()
    except csv.Error as error:
        raise bad_line(path, number, f"{error}: a text is too long or a quote unclosed") from error
