"""The one training loop of marks and attacks, and the losses that they share."""

from collections.abc import Callable, Iterable

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.func import functional_call

from modelshield.errors import InputError
from modelshield.progress import progress


def train(tensors: Iterable[Tensor], loss: Callable[[], Tensor], steps: int, rate: float) -> None:
    """Adam, at a rate that rises for a tenth of the steps and then falls."""
    trained = [tensor.requires_grad_() for tensor in tensors]
    optimizer = torch.optim.Adam(trained, rate, betas=(0.8, 0.99), fused=True)
    for step in progress(range(steps), steps, "training"):
        optimizer.param_groups[0]["lr"] = rate * min(
            1, 10 * (step + 1) / steps, 2 - 2 * step / steps
        )
        value = loss()
        if not value.isfinite():
            raise InputError("the loss is not finite: the weights are broken, or the rate too high")
        torch.autograd.backward(value, inputs=trained)
        optimizer.step()
        optimizer.zero_grad()
    for tensor in trained:
        tensor.requires_grad_(False)


def divergence(logits: Tensor, wanted: Tensor) -> Tensor:
    """The mean KL divergence, in nats, of predictions from the wanted ones."""
    given, target = (x.flatten(0, -2).log_softmax(1) for x in (logits, wanted))
    return nn.functional.kl_div(given, target, reduction="batchmean", log_target=True)


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits.flatten(0, -2), labels.flatten().to(logits.device))


def normal(random: Generator, *shape: int) -> Tensor:
    """From NumPy, since torch's generator keeps only 32 bits of a secret seed."""
    return torch.from_numpy(random.standard_normal(shape)).float()


def noise_source(random: Generator, device: torch.device) -> torch.Generator:
    """For noise that is no secret, and that has the size of a model."""
    return torch.Generator(device).manual_seed(int(random.integers(2**63)))


def rows(random: Generator, pool: Tensor, count: int) -> Tensor:
    return torch.from_numpy(random.permutation(len(pool))[:count])


def with_weights(
    network: nn.Module, weights: dict[str, Tensor], work: Callable[[], Tensor]
) -> Tensor:
    """Do `work` while `network` has other weights. Gradients reach what those were made from."""
    named = {f"network.{name}": weight for name, weight in weights.items()}
    result: Tensor = functional_call(_Caller(network), named, (work,))
    return result


class _Caller(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, work: Callable[[], Tensor]) -> Tensor:
        return work()
