"""Wang and Kerschbaum (ICASSP 2019): find a mark from the statistics of the weights, and write
another over it. The strength is the number of layers overwritten, the most suspicious first."""

import math
from collections import defaultdict
from statistics import fmean, stdev

import torch
from numpy.random import Generator
from scipy.stats import t as student_t
from torch import Tensor, nn

from modelshield.ownership.findings import Exposure
from modelshield.ownership.hosts import Host
from modelshield.ownership.in_weights import mend, misreading, set_means, solve
from modelshield.ownership.layers import hidden_layers, matrix, spread
from modelshield.ownership.marks.uchida import MARK as UCHIDA
from modelshield.ownership.testbeds import Testbed

# How often the thief is prepared to see a mark in an unmarked model.
_FALSE_ALARMS = 0.05
_DECAY = 0.1


def apply(host: Host, layers: float, testbed: Testbed, random: Generator) -> Host:
    stolen = host.copy()
    ranked = [host.network.get_submodule(found.layer) for found in inspect(host, testbed)]
    for layer in ranked[: int(layers)]:
        _overwrite(layer, random)
    mend(host, stolen, ranked[: int(layers)], testbed.thief_data.inputs, host.mending, random)
    return host


def inspect(host: Host, testbed: Testbed) -> list[Exposure]:
    """Each layer, set against those of its shape in this model and in the independent ones."""
    own = _log_spreads(host)
    peers: dict[torch.Size, dict[tuple[int, str], float]] = defaultdict(dict)
    for model, spreads in enumerate([own, *(_log_spreads(h) for _, h in testbed.independents())]):
        for name, (shape, value) in spreads.items():
            peers[shape][model, name] = value
    found = []
    for name, (shape, value) in own.items():
        usual = [other for place, other in peers[shape].items() if place != (0, name)]
        z, chance = 0.0, 1.0
        if len(set(usual)) > 1:
            z = (value - fmean(usual)) / stdev(usual)
            chance = student_t.sf(z / math.sqrt(1 + 1 / len(usual)), len(usual) - 1)
        found.append(Exposure(name, z, bool(chance * len(own) <= _FALSE_ALARMS)))
    return sorted(found, key=lambda exposure: -exposure.z)


def _log_spreads(host: Host) -> dict[str, tuple[torch.Size, float]]:
    matrices = {name: matrix(layer) for name, layer in hidden_layers(host.network).items()}
    return {name: (weights.shape, math.log(spread(weights))) for name, weights in matrices.items()}


def _overwrite(layer: nn.Module, random: Generator) -> None:
    """A mark of the thief's own, under the weight decay that lets the old one fade."""
    old = matrix(layer).mean(0).cpu()
    bits = max(1, min(len(old) // 4, 256))
    reader = UCHIDA.reader(old, bits, random)
    coins = torch.from_numpy(random.integers(2, size=bits))

    def loss(means: Tensor) -> Tensor:
        return misreading(UCHIDA.margins(means, reader), coins) + _DECAY * means.square().mean()

    set_means(layer, solve(old / old.std(), loss) * old.std())
