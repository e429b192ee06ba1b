"""A user's scheme in one file: the key favours half of the vocabulary."""

import numpy as np

from modelshield.keyed.hashing import Hasher, uniforms
from modelshield.keyed.tails import binomial_tail
from modelshield.keyed.tokens import Corpus
from modelshield.schemes import Scheme, Signal


class Favourites(Scheme):
    needs = frozenset({"key", "logits"})

    boost: float = 5.0

    def favoured(self, tokens):
        return uniforms(Hasher(self.kit.key, "favourites").seeds(0), tokens) < 0.5

    def choose(self, step):
        return step.draw(step.chances * np.where(self.favoured(step.tokens), self.boost, 1))

    def detect(self, passages):
        corpus = Corpus(passages, self.kit.tokenizer)
        # Only distinct tokens are independent under a random key.
        tokens = corpus.ids[corpus.once(corpus.ids, pooled=True)]
        return Signal(binomial_tail(self.favoured(tokens).sum(), len(tokens), 0.5), len(tokens))
