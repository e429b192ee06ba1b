"""He et al.'s CATER: a synonym is chosen by the part of speech before it, so that the victim's
overall word frequencies change little."""

from functools import cache, cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from modelshield.schemes.sites import Site, Vocabulary
from modelshield.schemes.substitution import Substitution, Table
from modelshield.schemes.wordlists import PARTS_OF_SPEECH, SYNONYMS, WordSet

_VOCABULARY = Vocabulary(SYNONYMS)
# Condition 0 is any other word, and the last is no word at all.
_CONDITIONS = {
    word: number
    for number, listed in enumerate([*map(str.split, PARTS_OF_SPEECH.values()), [""]], 1)
    for word in listed
}


class Cater(Substitution):
    needs = frozenset({"key", "sample"})
    conditions = max(_CONDITIONS.values()) + 1

    name: str = "cater"
    # The objective's reward for rules that differ from the victim's own habits.
    distinctness: float = Field(default=0.01, ge=0)
    # The key picks among this share of all rules, the best by the objective. The one best rule
    # would leave nothing to chance, and so give no p-value.
    best_share: float = Field(default=0.1, ge=0.001, le=1)

    @property
    def vocabulary(self) -> Vocabulary:
        return _VOCABULARY

    def condition(self, site: Site) -> int:
        return _CONDITIONS.get(site.previous, 0)

    def rules(self, words: WordSet) -> Table:
        if words not in self._best:
            self._best[words] = self._best_rules(words)
        return self._best[words]

    @cached_property
    def _best(self) -> dict[WordSet, Table]:
        return {}

    @cached_property
    def _habits(self) -> dict[WordSet, Table]:
        return self.count(site for text in self.kit.sample for site in _VOCABULARY.sites(text))

    def _frequencies(self, words: WordSet) -> NDArray[np.float64]:
        """Of each condition with each word. One imagined use fills in for what the sample lacks."""
        usual = np.ones(self.conditions) + sum(table.sum(axis=1) for table in self._habits.values())
        imagined = np.outer(usual / usual.sum(), np.full(len(words), 1 / len(words)))
        seen = imagined + self._habits.get(words, 0)
        frequencies: NDArray[np.float64] = seen / seen.sum()
        return frequencies

    def _best_rules(self, words: WordSet) -> Table:
        joint = self._frequencies(words)
        of_conditions = joint.sum(axis=1)
        rules, written = _all_rules(len(words), self.conditions)
        shift = np.einsum("rcw,c->rw", written, of_conditions) - joint.sum(axis=0)
        # The squared distance from the victim's choices, less what is the same for all rules.
        distance = -2 * np.einsum("rcw,cw->r", written, joint / of_conditions[:, None])
        cost = (shift**2).sum(axis=1) - self.distinctness * distance / self.conditions
        # Rounded, so that every machine breaks ties alike.
        best = np.argsort(cost.round(9), kind="stable")[: round(self.best_share * len(rules))]
        return rules[np.sort(best)]


@cache
def _all_rules(words: int, conditions: int) -> tuple[Table, NDArray[np.float64]]:
    """Every rule, as words' numbers and as one-hot rows."""
    rules = np.array(list(product(range(words), repeat=conditions)))
    return rules, np.eye(words)[rules]
