"""Bansal et al. (ICML 2022): a backdoor that is taught, and read, under noise on the weights.

The verdict is that of the median noisy copy. If a share q > 1/2 of all copies convict, then most
copies of any model within sigma * Phi^-1(q) of the suspect do too, in Euclidean distance.
"""

import math

import numpy as np
import torch
from numpy.random import Generator
from scipy.stats import beta, norm
from torch import Tensor

from modelshield.ownership.hosts import Host
from modelshield.ownership.in_behaviour import margins
from modelshield.ownership.layers import hidden_layers, matrix
from modelshield.ownership.marks import Candidates, Suspect
from modelshield.ownership.marks.backdoor import Backdoor
from modelshield.ownership.training import noise_source, with_weights

_COPIES = 64
# The chance that the copies which were drawn make a radius look larger than it is.
_DOUBT = 0.001


class Certified(Backdoor):
    def prepare(self, host: Host, bits: int, random: Generator) -> Candidates:
        deviations = [matrix(layer).std().cpu() for layer in hidden_layers(host.network).values()]
        return super().prepare(host, bits, random) | {
            "sigma": host.tolerated_noise * torch.stack(deviations).median(),
            "seed": torch.tensor(random.integers(2**63)),
        }

    def practise(self, host: Host, candidates: Candidates, random: Generator) -> Tensor:
        return _noisy_margins(host, candidates, random)

    def read(self, suspect: Suspect, candidates: Candidates, task: str) -> list[Tensor]:
        host, random = suspect.running(task), np.random.default_rng(int(candidates["seed"]))
        return [_noisy_margins(host, candidates, random) for _ in range(_COPIES)]

    def rank(self, readings: int) -> int:
        return math.ceil(readings / 2)

    def radius(self, candidates: Candidates, log10_ps: list[float], alpha: float) -> float:
        # Taking the median doubles p, so a copy convicts at half the level.
        convicting = sum(log10_p <= math.log10(alpha / 2) for log10_p in log10_ps)
        # Clopper and Pearson's lower bound.
        share = beta.ppf(_DOUBT, convicting, len(log10_ps) - convicting + 1) if convicting else 0
        return float(candidates["sigma"]) * float(norm.ppf(max(share, 0.5)))


def _noisy_margins(host: Host, candidates: Candidates, random: Generator) -> Tensor:
    source, sigma = noise_source(random, host.device), float(candidates["sigma"])
    noisy = {
        name: weight + torch.empty_like(weight).normal_(0, sigma, generator=source)
        for name, weight in host.network.named_parameters()
    }
    return with_weights(host.network, noisy, lambda: margins(host, candidates))


MARK = Certified()
