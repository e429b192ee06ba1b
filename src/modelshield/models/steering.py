"""How a watermark takes over the choice of each token, in a model whose weights are at hand."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@dataclass
class Draft:
    """A reply in the making."""

    question: str
    # This draw's own. Whatever a scheme picks at random for a reply must come from it.
    seed: int
    reply: list[int]
    # For the scheme to keep things in between the tokens of this reply.
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    """The candidates for some drafts' next tokens, after temperature and top-k."""

    drafts: Sequence[Draft]
    tokens: Integers  # [draft, candidate], in vocabulary order
    chances: Floats  # [draft, candidate], adding up to 1 for each draft
    uniforms: Floats  # [draft], fresh from each draft's seed

    def draw(self, weights: Floats) -> Integers:
        """For each draft, a candidate's place, at random in proportion to `weights`."""
        return invert(weights, self.uniforms)


class Steering(Protocol):
    @property
    def fingerprint(self) -> str:
        """Changes with all that `choose` depends on, and gives no secret away."""

    def choose(self, step: Step) -> Integers:
        """For each draft, the place of its next token among the candidates."""


def invert(weights: Floats, uniforms: Floats) -> Integers:
    """For each row, the place at which its cumulative share of the weight passes its uniform."""
    mass = weights.cumsum(1)
    places: Integers = (mass > uniforms[:, None] * mass[:, -1:]).argmax(1)
    return places
