"""Answering a file of questions for a real client, into a ledger that may already hold others."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from modelshield.errors import InputError
from modelshield.marking import Marker
from modelshield.models.journaled import JournaledModel
from modelshield.records import jsonl
from modelshield.records.journal import Journal
from modelshield.records.ledger import Row, read_ledger
from modelshield.streams import digest


def protect(questions: Sequence[str], marker: Marker, ledger: Path) -> list[Row]:
    """The ledger's row for each question. Only those that it lacks are put to the victim."""
    requests = marker.requests(questions)
    journal_path = ledger.with_name(f".{ledger.name}.{digest(list(requests))}.journal")
    with FileLock(ledger.with_name(f".{ledger.name}.lock")):
        earlier = read_ledger(ledger, allow_empty=True) if ledger.exists() else []
        if earlier and earlier[0].asked_at is None:
            raise InputError(f"{ledger}: its rows have no times, so ours cannot join them")
        rows = {row.id: row for row in earlier}
        journal = Journal(journal_path)
        # A resumed batch is the same batch: its questions were fixed before any reply left.
        asked_at = journal.keep("asked_at", datetime.now(UTC).isoformat())
        new = marker.mark(
            {key: question for key, question in requests.items() if key not in rows},
            JournaledModel(marker.victim.model, journal, "victim"),
            stream=journal.keep("stream", secrets.token_hex()),
            coin=lambda _, draws: secrets.randbelow(draws),
            asked_at=datetime.fromisoformat(asked_at),
        )
        jsonl.append(ledger, new)
        journal_path.unlink()
    rows |= {row.id: row for row in new}
    return [rows[key] for key in requests if key in rows]
