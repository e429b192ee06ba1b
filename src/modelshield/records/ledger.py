"""The ledger: every request, the replies drawn for it, and which of them was served."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec

from modelshield.errors import InputError, bad_line
from modelshield.records import jsonl

VERSION = 1
MAX_DRAWS = 16

Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class Draw(msgspec.Struct, omit_defaults=True, gc=False):
    answer: str
    words: list[str] | None = None


class Turn(msgspec.Struct, gc=False):
    role: str
    content: Any = None


class Row(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    version: int | None = None
    id: str | None = None
    client: str
    question: str
    messages: list[Turn] | None = None
    draws: Annotated[list[Draw], msgspec.Meta(min_length=1, max_length=MAX_DRAWS)]
    served: int
    asked_at: Moment | None = None
    answered_at: Moment | None = None
    victim: str | None = None
    settings: dict[str, Any] | None = None
    # Replies thrown away before the coin, and whether the scheme was given up for this request.
    redrawn: int = 0
    unmarked: bool = False

    @property
    def reply(self) -> Draw:
        return self.draws[self.served]

    @property
    def opens_conversation(self) -> bool:
        if not self.messages:
            return True
        roles = [turn.role for turn in self.messages]
        return roles.count("user") <= 1 and set(roles) <= {"system", "developer", "user"}


def ledger_parts(path: Path) -> list[Path]:
    return sorted(path.glob("[!.]*.jsonl")) if path.is_dir() else [path]


def read_ledger(path: Path, *, allow_empty: bool = False) -> list[Row]:
    """The rows of a file, or of all the parts in a folder."""
    parts = ledger_parts(path)
    rows: list[Row] = []
    for part in parts:
        for line, row in jsonl.numbered(part, Row):
            if fault := _fault(row, rows[0] if rows else row):
                raise bad_line(part, line, fault)
            if row.asked_at is None and len(parts) > 1:
                raise bad_line(part, line, "rows need times when a ledger has several parts")
            if rows:
                _share_memory(row, rows[-1])
            rows.append(row)
    if not rows and not allow_empty:
        raise InputError(f"{path}: the ledger has no rows")
    return rows


def _share_memory(row: Row, previous: Row) -> None:
    """Most of a row repeats other rows, and a ledger can have millions."""
    row.client = sys.intern(row.client)
    if (row.victim, row.settings) == (previous.victim, previous.settings):
        row.victim, row.settings = previous.victim, previous.settings
    for draw in row.draws:
        if draw.words:
            draw.words[:] = map(sys.intern, draw.words)


def _fault(row: Row, first: Row) -> str | None:
    if row.version is not None and row.version > VERSION:
        return f"version {row.version} is newer than this ModelShield reads; upgrade it"
    if not 0 <= row.served < len(row.draws):
        return f"`served` is {row.served}, but the draws are numbered 0 to {len(row.draws) - 1}"
    if (row.asked_at is None) != (row.answered_at is None):
        return "a row needs both `asked_at` and `answered_at`, or neither"
    if (row.asked_at is None) != (first.asked_at is None):
        return "some rows have times and some do not, so their order is unknown"
    if row.asked_at and row.answered_at and row.answered_at < row.asked_at:
        return "`answered_at` is earlier than `asked_at`"
    return None
