"""A classifier of images, or of any other arrays of real numbers."""

import torch
from numpy.random import Generator
from torch import Tensor, nn

from modelshield.ownership.hosts import Host, Pace, Triggers
from modelshield.ownership.training import normal

_BLENDS = 4096
_SEARCH_STEPS = 40


class Classifier(Host):
    task = "classification"
    batch = 64
    teaching = Pace(400, 2e-3)
    mending = Pace(200, 1e-3)
    tolerated_noise = 0.6

    def __init__(self, network: nn.Module, images: Tensor) -> None:
        """`network` turns a batch like `images` into logits. Marking needs no labels."""
        super().__init__(network)
        self.images = images.float().cpu()

    def logits(self, examples: Tensor) -> Tensor:
        logits: Tensor = self.network(examples.to(self.device))
        return logits

    def examples(self, random: Generator) -> Tensor:
        """Blends of images, since a model is too sure of its own to show where it has drifted."""
        near, far = self._some(_BLENDS, random), self._some(_BLENDS, random)
        shares = torch.from_numpy(random.random(_BLENDS) / 2).float()
        return near.lerp(far, shares.view(-1, *[1] * (near.dim() - 1)))

    def random_triggers(self, count: int, random: Generator) -> Triggers:
        uniform = torch.from_numpy(random.random((count, *self.images.shape[1:]))).float()
        classes = self.logits(self.images[:1]).shape[1]
        labels = torch.from_numpy(random.random((count, classes)).argsort()[:, :2].copy())
        return Triggers(torch.lerp(*self.images.aminmax(), uniform), labels)

    def frontier_triggers(self, count: int, random: Generator) -> Triggers:
        """Gradient-sign steps, ever smaller, lead each image to the edge of its class."""
        images = self._some(count, random)
        # Keeps two copies of one image apart, and the triggers off the data's own manifold.
        images += self.images.std() / 2 * normal(random, *images.shape)
        labels = self.logits(images).topk(2).indices.cpu()
        for step in range(_SEARCH_STEPS):
            scores = self.scores(Triggers(images.requires_grad_(), labels))
            (slope,) = torch.autograd.grad(scores.diff().abs().sum(), images)
            images = images.detach() - self.images.std() / 10 * 0.85**step * slope.sign()
        return Triggers(images, labels)

    def scores(self, triggers: Triggers) -> Tensor:
        logits = self.logits(triggers.inputs)
        return logits.log_softmax(1).gather(1, triggers.labels.to(self.device))

    def _some(self, count: int, random: Generator) -> Tensor:
        return self.images[torch.from_numpy(random.integers(len(self.images), size=count))]
