"""A small convolutional classifier of scikit-learn's 1,797 handwritten digits."""

from collections import OrderedDict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np
import torch
from numpy.random import Generator
from sklearn.datasets import load_digits
from torch import Tensor, nn

from modelshield.ownership.hosts import Host, Pace
from modelshield.ownership.hosts.classifier import Classifier
from modelshield.ownership.layers import all_layers, matrix
from modelshield.ownership.testbeds import Axis, Data, Testbed
from modelshield.ownership.training import train
from modelshield.streams import derive_seed

_OWNER_IMAGES, _THIEF_IMAGES = 800, 300
_TRAINING = Pace(250, 5e-3)


class Digits(Testbed):
    metric = "accuracy"
    tuning_rate = 2e-3
    fresh_rate = _TRAINING.rate

    def __init__(self, independent: int, stream: str) -> None:
        digits = load_digits()
        images = torch.from_numpy(digits.images[:, None] / 16).float()
        labels = torch.from_numpy(digits.target)
        order = np.random.default_rng(derive_seed("split", stream)).permutation(len(images))
        parts = np.split(order, [_OWNER_IMAGES, _OWNER_IMAGES + _THIEF_IMAGES])
        self.owner_data, self.thief_data, self.test = (Data(images[p], labels[p]) for p in parts)
        self.stream, self.independent = stream, independent
        self.trained = cache(self._train)
        self.original = self.trained("original")

    def independents(self) -> Iterator[tuple[str, Host]]:
        """The hardest innocents: they differ from the original only in their seeds."""
        for number in range(1, self.independent + 1):
            yield f"retrained-{number}", self.trained(f"retrained-{number}")

    def student(self, random: Generator) -> tuple[Host, Tensor, float]:
        student = _untrained(self.thief_data.inputs, random)
        return student, student.examples(random), self.fresh_rate

    def neurons(self, network: nn.Module) -> list[list[Axis]]:
        layers = list(all_layers(network).values())
        return [
            [
                Axis(matrix(layer), 0),
                Axis(layer.get_parameter("bias"), 0),
                Axis(matrix(following).unflatten(1, (len(matrix(layer)), -1)), 1),
            ]
            for layer, following in pairwise(layers)
        ]

    def quality(self, host: Host) -> float:
        guesses = host.logits(self.test.inputs).argmax(1).cpu()
        return 100 * float((guesses == self.test.labels).double().mean())

    def cost(self, before: float, after: float) -> float:
        return before - after

    def _train(self, name: str) -> Classifier:
        random = np.random.default_rng(derive_seed("classifier", self.stream, name))
        host = _untrained(self.owner_data.inputs, random)
        train(host.trainable(), lambda: self.owner_data.loss(host, random), *_TRAINING)
        return host


def _untrained(images: Tensor, random: Generator) -> Classifier:
    with torch.random.fork_rng():
        torch.manual_seed(int(random.integers(2**63)))
        layers: OrderedDict[str, nn.Module] = OrderedDict(
            conv1=nn.Conv2d(1, 16, 3, padding=1),
            relu1=nn.ReLU(),
            conv2=nn.Conv2d(16, 32, 4, stride=2, padding=1),
            relu2=nn.ReLU(),
            flatten=nn.Flatten(),
            dense=nn.Linear(32 * 4 * 4, 128),
            relu3=nn.ReLU(),
            head=nn.Linear(128, 10),
        )
    return Classifier(nn.Sequential(layers), images)
