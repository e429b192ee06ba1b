"""Bansal et al. (ICML 2022): a backdoor that is taught, and read, under noise on the weights.

The verdict is that of the median noisy copy. If a share q of all copies convict, then at a
Euclidean distance r from the suspect, a share Phi(Phi^-1(q) - r / sigma) or more still do.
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
# The chance that a radius fails, through the copies drawn for it or for a later claim.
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
        copies, doubt = len(log10_ps), _DOUBT / 2
        # Clopper and Pearson's lower bound on the share of all copies that convict.
        share = beta.ppf(doubt, convicting, copies - convicting + 1) if convicting else 0
        # A later claim also draws few copies, so it needs more than half of all to be sure.
        needed = beta.isf(doubt, self.rank(copies), copies - self.rank(copies) + 1)
        return float(candidates["sigma"]) * max(0.0, float(norm.ppf(share) - norm.ppf(needed)))


def _noisy_margins(host: Host, candidates: Candidates, random: Generator) -> Tensor:
    source, sigma = noise_source(random, host.device), float(candidates["sigma"])
    noisy = {
        name: weight + torch.empty_like(weight).normal_(0, sigma, generator=source)
        for name, weight in host.network.named_parameters()
    }
    return with_weights(host.network, noisy, lambda: margins(host, candidates))


MARK = Certified()
