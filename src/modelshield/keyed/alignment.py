"""Edit-tolerant evidence that a text follows a cyclic key, summed over all ways to align the two.

Each token has a likelihood ratio for each step of the key, whose mean under a random key is 1.
Tokens are independent, so the product along any alignment has mean 1, and so has the average over
alignments. It reaches 1/p for at most a share p of keys: no permutations are needed.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from modelshield.keyed.tokens import Tokens
from modelshield.models.steering import Floats, Integers

Ratios = NDArray[np.float32]

# The costs of edits, as chances before each token: it was inserted, one or two tokens before it
# were deleted, or the text goes on from anywhere in the key.
_INSERTED, _DELETED, _TWO_DELETED, _MOVED = 0.04, 0.04, 0.015, 0.005
_KEPT = 1 - _INSERTED - _DELETED - _TWO_DELETED - _MOVED
_CELLS_AT_ONCE = 1 << 15


def log_evidence(
    texts: Tokens, counted: Integers, steps: int, ratios: Callable[[Integers], Ratios]
) -> Floats:
    """For each text. `ratios` gives [token, step]; no token may be counted twice in a text."""
    counts = np.zeros(len(texts.ids), dtype=np.bool_)
    counts[counted] = True
    lengths = np.zeros(texts.texts, dtype=np.int64)
    np.maximum.at(lengths, texts.owners[counted], texts.positions[counted] + 1)
    evidence = np.zeros(texts.texts)
    order = np.argsort(-lengths)
    size = max(1, _CELLS_AT_ONCE // steps)
    for first in range(0, len(order), size):
        batch = order[first : first + size]
        starts, ends = texts.starts[batch], lengths[batch]
        # For each text, the chance of each step being the one that its last token used.
        belief = np.full((len(batch), steps), 1 / steps, dtype=np.float32)
        for position in range(ends[0]):
            going = np.count_nonzero(ends > position)
            belief, places = belief[:going], starts[:going] + position
            moved = _advance(belief)
            scored = np.flatnonzero(counts[places])
            moved[scored] *= ratios(texts.ids[places[scored]])
            moved += _INSERTED * belief
            total = moved.sum(1)
            evidence[batch[scored]] += np.log(total[scored])
            belief = moved / total[:, None]
    return evidence


def _advance(belief: Ratios) -> Ratios:
    around = np.concatenate([belief[:, -3:], belief], axis=1)
    moved: Ratios = _KEPT * around[:, 2:-1]
    moved += _DELETED * around[:, 1:-2]
    moved += _TWO_DELETED * around[:, :-3]
    moved += _MOVED / belief.shape[1]
    return moved
