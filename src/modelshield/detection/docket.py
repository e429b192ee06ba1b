"""Which of a ledger's rows a suspect's testimony lets bet, and on which answers.

Clients react to what they are served: they ask again, or ask about it. So whether a question has an
answer, and how many, must never follow from how often or by whom it was asked later.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from random import Random

from modelshield.detection.lineup import (
    Lineup,
    answers_by_question,
    countable,
    has_twins,
    line_up,
    row_key,
    topic_keys,
)
from modelshield.errors import InputError
from modelshield.records.ledger import Row
from modelshield.records.pairs import Pair
from modelshield.records.testimony import Testimony


class Docket:
    """A ledger made ready for testing one client, or all of them."""

    def __init__(self, ledger: Sequence[Row], client: str | None = None) -> None:
        self.ledger = ledger
        self.rows = [row for row in countable(ledger) if client in (None, row.client)]
        self.questions = topic_keys(self.rows)
        self.requests = Counter(row.client for row in ledger if client in (None, row.client))
        with_twins = list(filter(has_twins, self.rows))
        self.testable = Counter(row.client for row in with_twins if row.opens_conversation)
        # Fixed before any probe: one test for each client with a coin, and one for their pool.
        clients = len({row.client for row in with_twins})
        self.tests = clients + (clients > 1)

    @cached_property
    def worth_probing(self) -> list[tuple[Row, str]]:
        """Rows and their questions' keys. Without any twins, the paper's test is still made."""
        return [
            (row, question)
            for row, question in zip(self.rows, self.questions, strict=True)
            if isinstance(question, str) and (has_twins(row) or not self.tests)
        ]

    def seat(self, rounds: Sequence[Testimony]) -> tuple[list[Row], Lineup]:
        """The rows that bet, in order, and what the bettors are shown of them."""
        answers = {
            question: texts for part in rounds for question, texts in self._evened(part.answers)
        }
        if any(part.until for part in rounds):
            rows, starts = self._by_rounds(rounds)
            return rows, line_up(rows, answers, round_starts=starts)
        fresh = answers_by_question(pair for part in rounds for pair in part.fresh)
        return self.rows, line_up(self.rows, answers, self._keys_for(answers), fresh)

    def _evened(self, pairs: Sequence[Pair]) -> Iterable[tuple[str, list[str]]]:
        """Equally many answers for each question. A file with one a row has more for retries."""
        answers = answers_by_question(pairs)
        if len(set(map(len, answers.values()))) <= 1:
            return answers.items()
        asked = [key for key in set(self.questions) if isinstance(key, str) and key in answers]
        fewest = min((len(answers[key]) for key in asked), default=0)
        return ((key, Random(key).sample(sorted(answers[key]), fewest)) for key in asked)

    def _keys_for(self, answers: dict[str, list[str]]) -> Sequence[Hashable]:
        """A file that covers some clients in full was made from their rows.

        What they asked may follow from their coins, so other clients' rows take none of it.
        """
        rows = list(zip(self.rows, self.questions, strict=True))
        partly = {row.client for row, key in rows if isinstance(key, str) and key not in answers}
        theirs = {key for row, key in rows if row.client not in partly}
        return [(key,) if row.client in partly and key in theirs else key for row, key in rows]

    def _by_rounds(self, rounds: Sequence[Testimony]) -> tuple[list[Row], list[int]]:
        """The same rows bet on the same answers as when each round was played."""
        rows: list[Row] = []
        starts: list[int] = []
        probed: set[str] = set()
        ahead = iter(self.worth_probing)
        for part in rounds:
            start = len(rows)
            probed.update(answers_by_question(part.answers))
            for row, question in ahead:
                if question in probed:
                    rows.append(row)
                    starts.append(start)
                    if row_key(row) == part.until:
                        break
            else:
                raise InputError("this audit is of another ledger, or its rows have been erased")
        return rows, starts
