"""Answering a file of questions for a real client, into a ledger that may already hold others."""

import glob
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from modelshield.errors import InputError
from modelshield.marking import Marker, secret_coin
from modelshield.models.interface import DEFAULT_LIMITS, ApiLimits, Prompt
from modelshield.models.journaled import JournaledModel
from modelshield.records import jsonl
from modelshield.records.journal import Journal
from modelshield.records.ledger import Row, read_ledger
from modelshield.streams import digest


def protect(
    questions: Sequence[str], marker: Marker, ledger: Path, limits: ApiLimits = DEFAULT_LIMITS
) -> list[Row]:
    """The ledger's row for each question. Only those that it lacks are put to the victim."""
    requests = marker.requests(questions)
    part = _own_part(ledger)
    journal_path = _journal_path(part, marker.client, requests)
    with FileLock(part.with_name(f".{part.name}.lock")):
        rows = _earlier_rows(part)
        journal = Journal(journal_path)
        # A resumed batch is the same batch: its questions were fixed before any reply left.
        asked_at = journal.keep("asked_at", datetime.now(UTC).isoformat())
        new = marker.mark(
            {key: question for key, question in requests.items() if key not in rows},
            JournaledModel(marker.victim.model, journal, "victim", limits),
            stream=journal.keep("stream", secrets.token_hex()),
            coin=secret_coin,
            asked_at=datetime.fromisoformat(asked_at),
        )
        if new:
            jsonl.append(part, new)
        journal_path.unlink(missing_ok=True)
    rows |= {row.id: row for row in new}
    return [rows[key] for key in requests if key in rows]


def still_to_ask(questions: Sequence[str], marker: Marker, ledger: Path) -> list[Prompt]:
    """What `protect` would send if no reply had to be redrawn. Nothing is sent or written."""
    requests = marker.requests(questions)
    part = _own_part(ledger)
    rows = _earlier_rows(part)
    journal = Journal(_journal_path(part, marker.client, requests))
    lacking = {key: question for key, question in requests.items() if key not in rows}
    return JournaledModel(marker.victim.model, journal, "victim").unanswered(
        marker.first_prompts(lacking, journal.known.get("stream")), marker.victim.sampling
    )


def journals(ledger: Path, client: str) -> list[Path]:
    """The files of replies that unfinished runs have drawn for a client."""
    names = "*" if ledger.is_dir() else glob.escape(ledger.name)
    return list(_own_part(ledger).parent.glob(f".{names}.{digest(client)}.*.journal"))


def _journal_path(part: Path, client: str, requests: dict[str, str]) -> Path:
    return part.with_name(f".{part.name}.{digest(client)}.{digest(list(requests))}.journal")


def _own_part(ledger: Path) -> Path:
    return ledger / "protect.jsonl" if ledger.is_dir() else ledger


def _earlier_rows(part: Path) -> dict[str | None, Row]:
    earlier = read_ledger(part, allow_empty=True) if part.exists() else []
    if earlier and earlier[0].asked_at is None:
        raise InputError(f"{part}: its rows have no times, so ours cannot join them")
    return {row.id: row for row in earlier}
