"""What marks in the weights share. They live in one layer's mean over its units, as Uchida's do."""

from abc import abstractmethod
from collections.abc import Callable, Iterator

import torch
from numpy.random import Generator
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from modelshield.errors import InputError
from modelshield.ownership.hosts import Host, Pace
from modelshield.ownership.layers import hidden_layers, matrix, spread
from modelshield.ownership.marks import Candidates, Mark, Suspect, paced
from modelshield.ownership.settings import Embedding
from modelshield.ownership.training import train

_SOLVING = Pace(300, 0.03)

Penalty = Callable[[Tensor], Tensor]


class WeightMark(Mark):
    """Its methods see the means in units of their standard deviation before marking."""

    @abstractmethod
    def reader(self, means: Tensor, bits: int, random: Generator) -> Candidates:
        """The secret with which `margins` reads bits."""

    @abstractmethod
    def margins(self, means: Tensor, reader: Candidates) -> Tensor: ...

    def disguise(self, unmarked: Tensor, random: Generator) -> Penalty:
        """A further loss on the means, for a mark that hides."""
        return lambda means: torch.zeros(())

    def prepare(self, host: Host, bits: int, random: Generator) -> Candidates:
        weights = matrix(carrier(host.network, bits)).cpu()
        means = weights.mean(0)
        return self.reader(means / means.std(), bits, random) | {
            "shape": torch.tensor(weights.shape),
            "scale": means.std(),
            # From before the coins. Aligning a suspect to marked weights would write the mark in.
            "profiles": _profiles(weights),
        }

    def embed(
        self, host: Host, candidates: Candidates, coins: Tensor, how: Embedding, random: Generator
    ) -> None:
        original = host.copy()
        layer = carrier(host.network, len(coins))
        unmarked = matrix(layer).mean(0).cpu() / candidates["scale"]
        disguise = self.disguise(unmarked, random)

        def loss(means: Tensor) -> Tensor:
            return misreading(self.margins(means, candidates), coins) + disguise(means)

        set_means(layer, solve(unmarked, loss) * candidates["scale"])
        mend(host, original, [layer], original.examples(random), paced(host.mending, how), random)

    def read(self, suspect: Suspect, candidates: Candidates, task: str) -> list[Tensor]:
        """Every weight of the right shape, whatever its name, as it is and with its inputs put
        back in the order of the unmarked layer's."""
        readings = []
        for weights in _shaped(suspect.weights(), candidates["shape"].tolist()):
            means = weights.mean(0).cpu() / candidates["scale"]
            readings.append(self.margins(means, candidates))
            distances = torch.cdist(candidates["profiles"], _profiles(weights).cpu()) ** 2
            if distances.isfinite().all():
                _, order = linear_sum_assignment(distances.numpy())
                readings.append(self.margins(means[order], candidates))
        return readings


def carrier(network: nn.Module, bits: int) -> nn.Module:
    """The layer with room for the bits whose means matter least."""
    layers = [
        layer
        for layer in hidden_layers(network).values()
        if matrix(layer).shape[1] >= 2 * bits and spread(matrix(layer)) > 0
    ]
    if not layers:
        raise InputError(f"{bits} bits need a hidden layer of {2 * bits} inputs: ask for fewer")
    # A layer that narrows tends to feed a LayerNorm, behind which its means can be erased for free.
    widening = [layer for layer in layers if len(matrix(layer)) > matrix(layer).shape[1]]
    return min(widening or layers, key=lambda layer: spread(matrix(layer)))


def misreading(margins: Tensor, coins: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(margins, coins.float())


def solve(start: Tensor, loss: Penalty) -> Tensor:
    """Means with a low loss. This takes many steps, but none of them runs the model."""
    means = start.clone()
    train([means], lambda: loss(means), *_SOLVING)
    return means


def set_means(layer: nn.Module, means: Tensor) -> None:
    weights = matrix(layer)
    weights += means.to(weights.device) - weights.mean(0)


def mend(
    host: Host,
    original: Host,
    changed: list[nn.Module],
    pool: Tensor,
    pace: Pace,
    random: Generator,
) -> None:
    """Train the rest of the model to make up for the changed weights."""
    kept = {layer.get_parameter("weight") for layer in changed}
    rest = [parameter for parameter in host.trainable() if parameter not in kept]
    if rest:
        train(rest, host.imitating(original, pool, random), *pace)


def _shaped(tensors: Iterator[Tensor], shape: list[int]) -> Iterator[Tensor]:
    for tensor in tensors:
        if tensor.dim() > 1:
            flat = tensor.detach().flatten(1)
            yield from (view.float() for view in (flat, flat.T) if list(view.shape) == shape)


def _profiles(weights: Tensor) -> Tensor:
    """Statistics by which to know each input again, whatever the order of units and their mean."""
    centred = weights - weights.mean(0)
    squares = centred.square()
    profiles = torch.stack(
        [
            squares.mean(0),
            centred.abs().mean(0),
            (squares * centred).mean(0),
            centred.amax(0),
            centred.amin(0),
        ],
        dim=1,
    )
    return (profiles - profiles.mean(0)) / profiles.std(0)
