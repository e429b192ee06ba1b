"""Which of a ledger's rows a suspect's testimony lets bet, and what each of them may know."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from modelshield.detection.lineup import (
    Lineup,
    answers_by_question,
    countable,
    has_twins,
    line_up,
    match_key,
    row_key,
)
from modelshield.errors import InputError
from modelshield.records.ledger import Row
from modelshield.records.testimony import Testimony


class Docket:
    """A ledger made ready for testing one client, or all of them."""

    def __init__(self, ledger: Sequence[Row], client: str | None = None) -> None:
        self.ledger = ledger
        self.client = client
        self.rows = countable(ledger)
        own = [row for row in ledger if self.covers(row)]
        self.requests = Counter(row.client for row in own)
        with_twins = [row for row in self.rows if self.covers(row) and has_twins(row)]
        self.testable = Counter(row.client for row in with_twins if row.opens_conversation)
        # Fixed before any probe: one test for each client with a coin, and one for their pool.
        clients = len({row.client for row in with_twins})
        self.tests = clients + (clients > 1)

    def covers(self, row: Row) -> bool:
        return self.client in (None, row.client)

    @cached_property
    def questions(self) -> list[str | None]:
        """For each row, the key under which it takes answers."""
        return [match_key(row.question) if row.opens_conversation else None for row in self.rows]

    def seat(self, rounds: Sequence[Testimony]) -> tuple[list[Row], Lineup]:
        """The rows that bet, in order, and what the bettors are shown of them."""
        answers = answers_by_question(pair for part in rounds for pair in part.answers)
        fresh = answers_by_question(pair for part in rounds for pair in part.fresh)
        if fresh:
            # A question of the ledger may follow from a coin, whoever else wrote it too.
            for question in {match_key(row.question) for row in self.ledger} & fresh.keys():
                answers.setdefault(question, fresh.pop(question))
        if all(part.until is None for part in rounds):
            return self.rows, line_up(self.rows, answers, fresh)
        rows, starts = self._by_rounds(rounds)
        return rows, line_up(rows, answers, fresh, starts)

    def _by_rounds(self, rounds: Sequence[Testimony]) -> tuple[list[Row], list[int]]:
        """The same rows bet on the same answers as when each round was played."""
        rows: list[Row] = []
        starts: list[int] = []
        probed: set[str | None] = set()
        ahead = zip(self.rows, self.questions, strict=True)
        for part in rounds:
            start = len(rows)
            probed.update(match_key(pair.question) for pair in part.answers)
            for row, question in ahead:
                if question in probed:
                    rows.append(row)
                    starts.append(start)
                    if row_key(row) == part.until:
                        break
            else:
                raise InputError("this audit was made with rows that the ledger does not have")
        return rows, starts
