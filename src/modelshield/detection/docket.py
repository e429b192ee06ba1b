"""Which of a ledger's rows a suspect's testimony lets bet, and on which answers.

Clients react to what they are served: they ask again, or ask about it. So whether a question has an
answer, and how many, must never follow from how often or by whom it was asked later.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
from random import Random

from modelshield.detection.lineup import (
    Lineup,
    answers_by_question,
    countable,
    has_twins,
    line_up,
    topic_keys,
)
from modelshield.records.ledger import Row
from modelshield.records.pairs import Pair
from modelshield.records.testimony import Testimony

_COVERED_SHARE = 0.9
_FEWEST_TO_COVER = 30


class Docket:
    """A ledger made ready for testing one client, or all of them."""

    def __init__(self, ledger: Sequence[Row], client: str | None = None) -> None:
        self.ledger = ledger
        self.rows = [row for row in countable(ledger) if client in (None, row.client)]
        self.questions = topic_keys(self.rows)
        self.requests = Counter(row.client for row in ledger if client in (None, row.client))
        twinned = list(map(has_twins, self.rows))
        # The positions of the rows that have a coin to bet on.
        self.betting = list(compress(range(len(self.rows)), twinned))
        with_twins = list(compress(self.rows, twinned))
        self.testable = Counter(row.client for row in with_twins if row.opens_conversation)
        # Fixed before any probe: one test for each client with a coin, and one for their pool.
        clients = len({row.client for row in with_twins})
        self.tests = clients + (clients > 1)
        # By row. Without any twins, a ledger is still probed for the paper's test.
        self.worth_probing = [
            row.opens_conversation and (twins or not self.tests)
            for row, twins in zip(self.rows, twinned, strict=True)
        ]

    def seat(self, testimony: Testimony) -> Lineup:
        """What the bettors are shown."""
        if testimony.stages:
            answers = answers_by_question(testimony.answers)
            apart = [not worth for worth in self.worth_probing]
        else:
            answers = dict(self._evened(testimony.answers))
            apart = self._outside_the_file(answers)
        # A row that had no say in whether its question was answered must not make the answer
        # known any sooner. It goes under a key of its own, which takes no answer.
        keys = [(key,) if off else key for key, off in zip(self.questions, apart, strict=True)]
        return line_up(self.rows, answers, keys, answers_by_question(testimony.fresh))

    def _outside_the_file(self, answers: dict[str, list[str]]) -> list[bool]:
        """A file that covers some clients, and not others, was made from those clients' rows."""
        asked: dict[str, set[str]] = defaultdict(set)
        for row, key in zip(self.rows, self.questions, strict=True):
            if isinstance(key, str):
                asked[row.client].add(key)
        # A small client is covered or not by chance, and one coin can tip that.
        covered = {
            client
            for client, keys in asked.items()
            if len(keys) >= _FEWEST_TO_COVER
            and sum(key in answers for key in keys) >= _COVERED_SHARE * len(keys)
        }
        theirs = set().union(*(asked[client] for client in covered))
        return [
            row.client not in covered and key in theirs
            for row, key in zip(self.rows, self.questions, strict=True)
        ]

    def _evened(self, pairs: Sequence[Pair]) -> Iterable[tuple[str, list[str]]]:
        """Equally many answers for each question. A file with one a row has more for retries."""
        answers = answers_by_question(pairs)
        if len(set(map(len, answers.values()))) <= 1:
            return answers.items()
        asked = [key for key in set(self.questions) if isinstance(key, str) and key in answers]
        fewest = min((len(answers[key]) for key in asked), default=0)
        return ((key, Random(key).sample(sorted(answers[key]), fewest)) for key in asked)
