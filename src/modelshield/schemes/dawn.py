"""Szyller et al.'s DAWN, for text. A keyed hash of the client and the question picks a share of
the replies to alter. Where a classifier would give a keyed wrong label, they get a keyed opener."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from modelshield.models.interface import LanguageModel
from modelshield.records.ledger import Draw
from modelshield.schemes import Passage, Reply, Scheme, Signal
from modelshield.schemes.choices import Outcome, log10_tail
from modelshield.schemes.wordlists import OPENERS
from modelshield.words import searchable, words

_OPENERS = frozenset(OPENERS)
# A client, and a question's words.
Query = tuple[str, str]


class Dawn(Scheme):
    needs = frozenset({"key"})

    name: str = "dawn"
    share: float = Field(default=0.005, gt=0, le=1)

    def finish(self, replies: Sequence[Reply], victim: LanguageModel | None) -> list[Draw | None]:
        return [Draw(self._altered(reply)) for reply in replies]

    def detect(self, passages: Sequence[Passage]) -> Signal:
        # The key makes one choice for a query, however many answers there are to it.
        said: dict[Query, set[str]] = defaultdict(set)
        for passage in passages:
            if passage.question:
                query = passage.client, searchable(passage.question)
                said[query] |= _OPENERS.intersection(words(passage.text))
        # Given the triggers, so that an owner may probe with those alone.
        triggers = [(opener, found) for q, found in said.items() if (opener := self._opener(q))]
        outcomes = (_outcome(opener, found) for opener, found in triggers)
        return Signal(log10_tail(outcomes), len(triggers))

    def _opener(self, query: Query) -> str | None:
        if self.kit.key.uniform("trigger", *query) >= self.share:
            return None
        return OPENERS[self.kit.key.number("opener", *query) % len(OPENERS)]

    def _altered(self, reply: Reply) -> str:
        opener = self._opener((reply.client, searchable(reply.question)))
        # An empty reply stays empty, so that it is drawn again.
        if not (opener and reply.text):
            return reply.text
        # Headings, lists and code fences must start a line.
        gap = " " if reply.text[0].isalpha() else "\n\n"
        return f"{opener.capitalize()}:{gap}{reply.text}"


def _outcome(opener: str, found: set[str]) -> Outcome:
    chance = len(found) / len(OPENERS)
    return Outcome(int(opener in found), np.array([1 - chance, chance]))
