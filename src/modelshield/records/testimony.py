"""All that a suspect gave in an audit. With the ledger, it is enough to recompute the verdict."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from modelshield.records import jsonl
from modelshield.records.pairs import Columns, Pair, read_answers


class Testimony(msgspec.Struct, tag_field="format", tag="modelshield-audit-1", omit_defaults=True):
    """One round of an audit, or the whole of a file of answers."""

    answers: Sequence[Pair] = ()
    # Answers to questions that were written without sight of the ledger.
    fresh: Sequence[Pair] = ()
    # By a row's key, the suspect's mean log-probability of each draw's tokens.
    likelihoods: dict[str, list[float]] = {}
    # The key of the last row that bet in this round. None when there is only one round.
    until: str | None = None


def read_testimony(path: Path, columns: Columns) -> list[Testimony]:
    """The rounds of a saved audit, or any other file of answers as one round."""
    opening = jsonl.encode([Testimony()]).rstrip(b"}\n")
    with path.open("rb") as file:
        is_audit = file.read(len(opening)) == opening
    return jsonl.read(path, Testimony) if is_audit else [Testimony(read_answers(path, columns))]
