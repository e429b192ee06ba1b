"""All that a suspect gave in an audit. With the ledger, it is enough to recompute the verdict."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, cast

import msgspec

from modelshield.errors import InputError
from modelshield.records import jsonl
from modelshield.records.ledger import Moment, Row
from modelshield.records.pairs import Pair


class Terms(msgspec.Struct, tag_field="format", tag="modelshield-audit-1"):
    """The first line of a saved audit: which game was played."""

    # The ledger's last reply when the audit began or, in a ledger without times, its length.
    cutoff: Moment | int
    client: str | None
    alpha: Annotated[float, msgspec.Meta(gt=0, lt=1)]

    def rows_of(self, ledger: Sequence[Row]) -> Sequence[Row]:
        if isinstance(self.cutoff, int):
            return ledger[: self.cutoff]
        return [row for row in ledger if row.answered_at and row.answered_at <= self.cutoff]


class Testimony(msgspec.Struct, tag_field="format", tag="round", omit_defaults=True):
    """One round of an audit, or the whole of a file of answers."""

    answers: Sequence[Pair] = ()
    # Answers to questions that were written without sight of the ledger.
    fresh: Sequence[Pair] = ()
    # By a row's key, the suspect's mean log-probability of each draw's tokens.
    likelihoods: dict[str, list[float]] = {}
    # The key of the last row that bet in this round. None when there is only one round.
    until: str | None = None


def is_audit(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"modelshield-audit-' in file.read(64)


def read_audit(path: Path) -> tuple[Terms, list[Testimony]]:
    terms, *rounds = jsonl.read(path, cast(Any, Terms | Testimony))
    if not isinstance(terms, Terms) or not all(isinstance(part, Testimony) for part in rounds):
        raise InputError(f"{path}: a saved audit has its terms on the first line, and only there")
    return terms, rounds
