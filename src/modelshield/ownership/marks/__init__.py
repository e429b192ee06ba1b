"""Marks on a model. One file a mark, named as in the config, whose `MARK` is the mark.

Only `embed` is given the coins, and it cannot add to the key. So whatever `read` does with the
candidates, a suspect that does not depend on the marked model cannot favour the chosen ones.
"""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Protocol

from numpy.random import Generator
from torch import Tensor

from modelshield.ownership.hosts import Host, Pace
from modelshield.ownership.names import module_of
from modelshield.ownership.settings import Embedding

Candidates = dict[str, Tensor]


class Suspect(Protocol):
    def weights(self) -> Iterator[Tensor]: ...

    def running(self, task: str) -> Host: ...


class Mark(ABC):
    @abstractmethod
    def prepare(self, host: Host, bits: int, random: Generator) -> Candidates:
        """Both candidates for each bit, with all that it takes to score them."""

    @abstractmethod
    def embed(
        self, host: Host, candidates: Candidates, coins: Tensor, how: Embedding, random: Generator
    ) -> None:
        """Make the host prefer the candidates that the coins picked."""

    @abstractmethod
    def read(self, suspect: Suspect, candidates: Candidates, task: str) -> list[Tensor]:
        """For each way of reading the suspect, how much it prefers each second candidate."""

    def rank(self, readings: int) -> int:
        """Which reading decides, counted from the strongest."""
        return 1

    def radius(self, candidates: Candidates, log10_ps: list[float], alpha: float) -> float | None:
        """How far the suspect's weights can move without changing the verdict, if it is known."""
        return None


def find_mark(name: str) -> Mark:
    mark: Mark = importlib.import_module(module_of("marks", name)).MARK
    return mark


def paced(usual: Pace, how: Embedding) -> Pace:
    return Pace(how.steps or usual.steps, how.learning_rate or usual.rate)
