"""A testbed is a host to experiment on, with its data and the models that owe it nothing."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, Literal, NamedTuple

from numpy.random import Generator
from torch import Tensor, nn

from modelshield.ownership.hosts import Host
from modelshield.ownership.training import cross_entropy, rows


class Data(NamedTuple):
    inputs: Tensor
    labels: Tensor

    def loss(self, host: Host, random: Generator) -> Tensor:
        batch = rows(random, self.inputs, host.batch)
        return cross_entropy(host.logits(self.inputs[batch]), self.labels[batch])


class Axis(NamedTuple):
    """A place where a weight has one slice for each neuron of a set."""

    weight: Tensor
    dimension: int


class Testbed(ABC):
    metric: ClassVar[Literal["accuracy", "perplexity"]]
    # The learning rates of a thief, for trained weights and for new ones.
    tuning_rate: ClassVar[float]
    fresh_rate: ClassVar[float]

    original: Host
    # Shares nothing with the data that measures quality, nor with the owner's.
    thief_data: Data

    @abstractmethod
    def independents(self) -> Iterator[tuple[str, Host]]: ...

    @abstractmethod
    def student(self, random: Generator) -> tuple[Host, Tensor, float]:
        """A model to distil into, the inputs to do it on, and the learning rate."""

    @abstractmethod
    def neurons(self, network: nn.Module) -> list[list[Axis]]:
        """The sets of neurons whose order does not matter, each with all its axes."""

    @abstractmethod
    def quality(self, host: Host) -> float: ...

    @abstractmethod
    def cost(self, before: float, after: float) -> float:
        """Positive if the model became worse."""
