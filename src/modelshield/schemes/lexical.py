"""He et al.'s lexical watermark: of each set of synonyms or spellings, one is always written."""

from functools import cache
from typing import Literal

import numpy as np

from modelshield.schemes.sites import Site, Vocabulary
from modelshield.schemes.substitution import Substitution, Table
from modelshield.schemes.wordlists import SPELLINGS, SYNONYMS, WordSet

_SETS = {"synonyms": SYNONYMS, "spellings": SPELLINGS, "both": SYNONYMS + SPELLINGS}


class Lexical(Substitution):
    needs = frozenset({"key"})
    conditions = 1

    name: str = "lexical"
    words: Literal["synonyms", "spellings", "both"] = "both"

    @property
    def vocabulary(self) -> Vocabulary:
        return _vocabulary(self.words)

    def condition(self, site: Site) -> int:
        return 0

    def rules(self, words: WordSet) -> Table:
        return np.arange(len(words))[:, None]


@cache
def _vocabulary(kind: str) -> Vocabulary:
    return Vocabulary(_SETS[kind])
