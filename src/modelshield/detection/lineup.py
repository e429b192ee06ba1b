"""The rules of a fair game: which rows count, in what order, and what each bet may know."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelshield.records.ledger import Draw, Row
from modelshield.records.pairs import Pair
from modelshield.streams import digest
from modelshield.words import words

Indices = NDArray[np.int64]

# Draws of so few words coincide by chance.
_FEW_WORDS = 3


@dataclass(frozen=True, slots=True)
class Topic:
    """A question, the rows that asked it (the first to become known leads), and its answers."""

    question: str
    rows: list[int]
    answers: Sequence[str]


@dataclass(frozen=True)
class Lineup:
    """All that bettors are shown. It holds no coin."""

    # Each row's draws, in the order of betting.
    draws: list[list[Draw]]
    # In the order in which they became known.
    topics: list[Topic]
    # For each row, how many topics had been asked before its reply left. It also knows its own.
    horizon: Indices

    @property
    def answered(self) -> NDArray[np.bool_]:
        answered = np.zeros(len(self.draws), bool)
        answered[[row for topic in self.topics if topic.answers for row in topic.rows]] = True
        return answered


def match_key(text: str) -> str:
    """The form in which texts are compared: spacing and Unicode spelling do not matter."""
    key = " ".join(unicodedata.normalize("NFC", text).split())
    return text if key == text else key  # the same object, where that saves memory


def answers_by_question(answers: Iterable[Pair]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for pair in answers:
        grouped[match_key(pair.question)].append(pair.answer or "")
    return dict(grouped)


def in_betting_order(rows: Sequence[Row]) -> list[Row]:
    """By the time of the reply. Rows without times, and ties, keep the ledger's order."""
    if not rows or rows[0].answered_at is None:
        return list(rows)
    return sorted(rows, key=lambda row: (row.answered_at, row.asked_at))


def known_from(ordered: Sequence[Row]) -> Indices:
    """For each row, the first bet that may know of it: it was asked before that reply left."""
    asked = [row.asked_at.timestamp() for row in ordered if row.asked_at]
    answered = [row.answered_at.timestamp() for row in ordered if row.answered_at]
    if not asked:
        return np.arange(len(ordered))
    # A question asked in the same tick as a reply may quote it, so a tie is too late.
    return np.searchsorted(answered, asked, side="right")


def countable(rows: Sequence[Row]) -> list[Row]:
    """Rows in betting order, so that each coin counts once and belongs to one client."""
    by_question = defaultdict(list)
    ordered = in_betting_order(rows)
    for index, row in enumerate(ordered):
        by_question[match_key(row.question)].append(index)
    dropped: set[int] = set()
    for same_question in (found for found in by_question.values() if len(found) > 1):
        copies = defaultdict(list)
        for index in same_question:
            copies[_contents(ordered[index])].append(index)
        for first, *later in copies.values():
            dropped.update(later)
            if any(_disputes(ordered[index], ordered[first]) for index in later):
                dropped.add(first)
    return [row for index, row in enumerate(ordered) if index not in dropped]


def _disputes(repeat: Row, first: Row) -> bool:
    """Whether another client's row with the same draws is a copy, and so shares the first's coin.

    One that coincides by chance may be a retry after a bad reply. To drop the first row for that
    would be to drop it for its coin.
    """
    if repeat.client == first.client:
        return False
    if repeat.asked_at and first.answered_at and repeat.asked_at < first.answered_at:
        return True
    if repeat.version and first.version and repeat.id and first.id:  # we cache no reply
        return repeat.id == first.id
    return any(len(words(draw.answer)) > _FEW_WORDS for draw in first.draws)


def topic_keys(rows: Sequence[Row]) -> list[str | int]:
    """A later turn follows a served reply, so it gets a number, which no answer is matched to."""
    return [match_key(row.question) if row.opens_conversation else n for n, row in enumerate(rows)]


def row_key(row: Row) -> str:
    """Names a row without its coin. No client can work it out, since it covers the twins."""
    return digest(match_key(row.question), _contents(row))


def _contents(row: Row) -> tuple[str, ...]:
    return tuple(sorted(match_key(draw.answer) for draw in row.draws))


def has_twins(row: Row) -> bool:
    # Most twins part within a few words, which spares reading them whole.
    openings = {tuple(draw.answer.split(maxsplit=12)[:12]) for draw in row.draws}
    return len(openings) > 1 or len(set(_contents(row))) > 1


def line_up(
    ordered: Sequence[Row],
    answers: Mapping[Any, list[str]],
    keys: Sequence[Hashable] | None = None,
    fresh: dict[str, list[str]] | None = None,
) -> Lineup:
    """Rows with one key share its answers. By default, the key is the row's question."""
    keys = topic_keys(ordered) if keys is None else keys
    turns = known_from(ordered)
    topics: dict[Hashable, Topic] = {}
    for index in np.argsort(turns, kind="stable").tolist():
        key = keys[index]
        if key not in topics:
            topics[key] = Topic(ordered[index].question, [], answers.get(key, ()))
        topics[key].rows.append(index)
    topic_turns = turns[[topic.rows[0] for topic in topics.values()]]
    horizon = np.searchsorted(topic_turns, np.arange(len(ordered)), side="right")
    known_to_all = [Topic(question, [], texts) for question, texts in (fresh or {}).items()]
    return Lineup(
        [row.draws for row in ordered],
        [*known_to_all, *topics.values()],
        horizon + len(known_to_all),
    )
