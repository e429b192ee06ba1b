"""A host is a PyTorch model with the little that marks must know of its task. One file a task."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple, Self

import torch
from numpy.random import Generator
from torch import Tensor, nn

from modelshield.errors import InputError
from modelshield.models.device import pick_device
from modelshield.ownership.training import divergence, rows


class Triggers(NamedTuple):
    inputs: Tensor
    # Two for each input.
    labels: Tensor


class Pace(NamedTuple):
    steps: int
    rate: float


class Host(ABC):
    task: ClassVar[str]
    # Examples in a step of training.
    batch: ClassVar[int]
    # Of learning triggers, and of making up for a change to one layer.
    teaching: ClassVar[Pace]
    mending: ClassVar[Pace]
    # The noise that it can learn triggers under, as a share of a typical layer's deviation.
    tolerated_noise: ClassVar[float]

    def __init__(self, network: nn.Module) -> None:
        self.device = pick_device()
        # Always in eval mode: dropout and batch statistics would only blur a mark.
        self.network = network.to(self.device, torch.float32).eval().requires_grad_(False)

    @abstractmethod
    def logits(self, examples: Tensor) -> Tensor:
        """In fp32, with the classes last."""

    @abstractmethod
    def examples(self, random: Generator) -> Tensor:
        """Ordinary inputs, on which marking should change as little as it can."""

    @abstractmethod
    def random_triggers(self, count: int, random: Generator) -> Triggers:
        """Inputs that mean nothing, with labels drawn at random."""

    @abstractmethod
    def frontier_triggers(self, count: int, random: Generator) -> Triggers:
        """Inputs at which the model can hardly decide between the two labels."""

    @abstractmethod
    def scores(self, triggers: Triggers) -> Tensor:
        """The log probabilities of each trigger's two labels."""

    def trainable(self) -> list[nn.Parameter]:
        return list(self.network.parameters())

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.network = copy.deepcopy(self.network)
        return twin

    def imitating(self, teacher: Self, pool: Tensor, random: Generator) -> Callable[[], Tensor]:
        """A loss that holds this model to the teacher's predictions, on a new batch each time."""

        def loss() -> Tensor:
            examples = pool[rows(random, pool, self.batch)]
            return divergence(self.logits(examples), teacher.logits(examples))

        return loss

    def weights(self) -> Iterator[Tensor]:
        return self.network.parameters()

    def running(self, task: str) -> "Host":
        if task != self.task:
            raise InputError(f"this key's triggers are for {task}, not for {self.task}")
        return self
