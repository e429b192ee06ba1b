"""Wang and Kerschbaum, arXiv 1910.14268: a verifier's mark that is hidden from a discriminator."""

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import softplus

from modelshield.ownership.in_weights import Penalty
from modelshield.ownership.marks.verifier_network import VerifierNetwork

# Of fooling the discriminator, against being read.
_HIDING = 1.0
# Keeps the discriminator smooth, so that the game between the two settles.
_SMOOTHNESS = 0.02
_RATE = 0.1


class Riga(VerifierNetwork):
    def disguise(self, unmarked: Tensor, random: Generator) -> Penalty:
        """The discriminator sees sorted values, so it knows their distribution and nothing else.
        It takes one step of its own for each of the mark's."""
        real = unmarked.sort().values
        slopes = torch.zeros_like(real, requires_grad=True)
        optimizer = torch.optim.SGD([slopes], _RATE * len(real))

        def suspicion(means: Tensor) -> Tensor:
            return (slopes * (means.sort().values - real)).mean()

        def penalty(means: Tensor) -> Tensor:
            (softplus(-suspicion(means.detach())) + _SMOOTHNESS * slopes.square().mean()).backward()
            optimizer.step()
            optimizer.zero_grad()
            return _HIDING * suspicion(means)

        return penalty


MARK = Riga()
