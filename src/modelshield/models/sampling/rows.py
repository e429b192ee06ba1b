"""A reply in the making, and the choice of its next token."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from modelshield.models.interface import Sampling
from modelshield.models.steering import Floats, Integers


@dataclass
class Row:
    index: int
    prompt: list[int]
    limit: int  # The most tokens that the reply may have.
    reply: list[int] = field(default_factory=list)


# Gives each row's next token, from logits that are [row, vocabulary].
Pick = Callable[[Sequence[Row], Tensor], list[int]]


def draw(logits: Tensor, uniforms: Sequence[float], sampling: Sampling) -> Tensor:
    """For each row, the token at which its cumulative distribution passes its uniform."""
    if sampling.temperature == 0:
        return _top(logits, 1)[:, 0]
    if not 0 < sampling.top_k < logits.shape[1]:
        return _invert(logits, uniforms, sampling.temperature)[:, 0]
    # In vocabulary order, so that rounding which swaps two close logits changes no draw.
    tokens = _top(logits, sampling.top_k).sort().values
    places = _invert(logits.gather(1, tokens), uniforms, sampling.temperature)
    return tokens.gather(1, places)[:, 0]


def candidates(logits: Tensor, sampling: Sampling) -> tuple[Integers, Floats]:
    """The tokens that `draw` chooses among and their chances, on the host whatever the device."""
    kept = 1 if sampling.temperature == 0 else sampling.top_k
    if 0 < kept < logits.shape[1]:
        top = _top(logits, kept).sort().values
        tokens, logits = top.cpu().numpy(), logits.gather(1, top)
    else:
        tokens = np.broadcast_to(np.arange(logits.shape[1]), logits.shape)
    return tokens, (logits.double() / (sampling.temperature or 1)).softmax(1).cpu().numpy()


def _invert(logits: Tensor, uniforms: Sequence[float], temperature: float) -> Tensor:
    scaled = logits.double()
    mass = (scaled - scaled.amax(1, keepdim=True)).div_(temperature).exp_().cumsum_(1)
    targets = mass.new_tensor(uniforms)[:, None] * mass[:, -1:]
    return torch.searchsorted(mass, targets, right=True)


def _top(logits: Tensor, k: int) -> Tensor:
    """The k likeliest tokens. They lie in the k bins with the best maxima, which is quicker."""
    depth = 32
    bins, left_over = divmod(logits.shape[1], depth)
    if bins <= k:
        return logits.topk(k, sorted=False).indices
    maxima = logits[:, : bins * depth].unflatten(1, (depth, bins)).amax(1)
    best = maxima.topk(k, sorted=False).indices
    members = best[:, None] + torch.arange(depth, device=logits.device)[:, None] * bins
    rest = torch.arange(left_over, device=logits.device) + bins * depth
    tokens = torch.cat([members.flatten(1), rest.expand(len(logits), -1)], dim=1)
    return tokens.gather(1, logits.gather(1, tokens).topk(k, sorted=False).indices)
