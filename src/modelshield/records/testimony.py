"""All that a suspect gave in an audit. With the ledger, it is enough to recompute the verdict."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from modelshield.errors import InputError
from modelshield.records.ledger import Moment, Row
from modelshield.records.pairs import Pair


class Terms(msgspec.Struct):
    """Which game was played."""

    # The ledger's last reply when the audit began or, in a ledger without times, its length.
    cutoff: Moment | int
    client: str | None
    alpha: Annotated[float, msgspec.Meta(gt=0, lt=1)]

    def rows_of(self, ledger: Sequence[Row]) -> Sequence[Row]:
        if isinstance(self.cutoff, int):
            return ledger[: self.cutoff]
        return [row for row in ledger if row.answered_at and row.answered_at <= self.cutoff]


class Testimony(msgspec.Struct, omit_defaults=True):
    answers: Sequence[Pair] = ()
    # Answers to questions that were written without sight of the ledger.
    fresh: Sequence[Pair] = ()
    # By a row's key, the suspect's mean log-probability of each draw's tokens.
    likelihoods: dict[str, list[float]] = {}
    # How many times an audit could have stopped. 0 when the questions were not ours to choose.
    stages: Annotated[int, msgspec.Meta(ge=0)] = 0


class Audit(msgspec.Struct, tag_field="format", tag="modelshield-audit-1"):
    terms: Terms
    testimony: Testimony


def is_audit(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"modelshield-audit-' in file.read(64)


def read_audit(path: Path) -> Audit:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Audit)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None
