"""What `lexical` and `cater` share: for each set of words, the key picks one of some rules."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from modelshield.keyed.echoes import echoed
from modelshield.models.interface import LanguageModel
from modelshield.records.ledger import Draw
from modelshield.schemes import Passage, Reply, Scheme, Signal
from modelshield.schemes.choices import Outcome, log10_tail
from modelshield.schemes.sites import Site, Vocabulary
from modelshield.schemes.wordlists import WordSet
from modelshield.words import word_spans

Table = NDArray[np.int64]
# Scores are whole numbers, so that their sum has an exact distribution.
_STEPS = 6


class Substitution(Scheme):
    conditions: ClassVar[int]

    @property
    def vocabulary(self) -> Vocabulary:
        raise NotImplementedError

    def condition(self, site: Site) -> int:
        """Which column of a rule applies here. Substituting other words must not change it."""
        raise NotImplementedError

    def rules(self, words: WordSet) -> Table:
        """A row for each rule, with the word to write under each condition. Never from the key."""
        raise NotImplementedError

    def finish(self, replies: Sequence[Reply], victim: LanguageModel | None) -> list[Draw | None]:
        return [Draw(self.vocabulary.rewrite(reply.text, self._word_for)) for reply in replies]

    def detect(self, passages: Sequence[Passage]) -> Signal:
        counts = self.count(site for passage in set(passages) for site in self._own_sites(passage))
        outcomes = (self._outcome(words, counts[words]) for words in sorted(counts))
        return Signal(log10_tail(outcomes), sum(int(table.sum()) for table in counts.values()))

    def count(self, sites: Iterable[Site]) -> dict[WordSet, Table]:
        """For each set that occurs, how often each word does, in a row for each condition."""
        counts: dict[WordSet, Table] = {}
        for site in sites:
            if site.words not in counts:
                counts[site.words] = np.zeros((self.conditions, len(site.words)), np.int64)
            counts[site.words][self.condition(site), site.written] += 1
        return counts

    def _own_sites(self, passage: Passage) -> list[Site]:
        # A question may quote marked text, and an innocent model echoes its question.
        text, question = passage.text, passage.question
        mentioned = self.vocabulary.mentioned(question)
        sites = [site for site in self.vocabulary.sites(text) if site.words not in mentioned]
        is_copy = sites and question and all(echoed(question, text, word_spans(text), context=0))
        return [] if is_copy else sites

    def _picked(self, words: WordSet) -> int:
        return self.kit.key.number("substitution", words) % len(self.rules(words))

    def _word_for(self, site: Site) -> int:
        return int(self.rules(site.words)[self._picked(site.words), self.condition(site)])

    def _outcome(self, words: WordSet, counts: Table) -> Outcome:
        # Logarithms keep one frequent set from drowning the others.
        worth = np.rint(_STEPS * np.log1p(counts)).astype(np.int64)
        scores = worth[np.arange(self.conditions), self.rules(words)].sum(axis=1)
        return Outcome(int(scores[self._picked(words)]), np.bincount(scores) / len(scores))
