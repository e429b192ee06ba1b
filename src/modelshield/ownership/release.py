"""Marking a language model's folder, and checking the result as it will be released."""

import logging
import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import AutoTokenizer

from modelshield.errors import InputError
from modelshield.models.tuning.allocator import reusing_memory
from modelshield.ownership.findings import Claim
from modelshield.ownership.key import Key
from modelshield.ownership.owner import claim, mark
from modelshield.ownership.settings import Marking
from modelshield.ownership.stored import Stored
from modelshield.ownership.training import divergence

log = logging.getLogger(__name__)

_TEXTS, _TEXT_TOKENS = 16, 32
_USUAL_COST = 2


@reusing_memory()
def mark_folder(model: str, how: Marking, output: Path) -> tuple[Key, Claim, float]:
    """The key, its claim on the saved model, and the rise in perplexity, in percent."""
    stored = Stored(model)
    if stored.is_packed:
        raise InputError(f"{model} is an adapter or is quantized: mark the model's full weights")
    host = stored.running()
    unseen = host.write(_TEXTS, _TEXT_TOKENS, np.random.default_rng())
    before = host.logits(unseen)
    log.info("Embedding %d bits of the mark %s.", how.bits, how.mark)
    key = mark(host, how)
    dtype = max(stored.weights(), key=lambda w: w.numel() * w.is_floating_point()).dtype
    for weight in host.weights():
        weight.data = round_at_random(weight.data, dtype)
    host.network.save_pretrained(output)
    del host
    AutoTokenizer.from_pretrained(stored.folder, trust_remote_code=False).save_pretrained(output)

    # Read back, since rounding to the stored precision could have weakened the mark.
    saved = Stored(str(output)).running()
    found = claim(key, saved)
    if found.verdict != "stolen":
        raise InputError(
            f"only {found.agreeing} of {found.bits} bits took, so nothing was written. "
            "Try more --steps, a higher --learning-rate or another --mark."
        )
    cost = 100 * math.expm1(float(divergence(saved.logits(unseen), before)))
    if cost > _USUAL_COST:
        log.warning("This mark cost more than %d%%. Try a lower --learning-rate.", _USUAL_COST)
    return key, found, cost


def round_at_random(weight: Tensor, dtype: torch.dtype) -> Tensor:
    """Up or down, so as to be right on average. A mark moves most weights by less than half a step
    of bf16, and rounding to the nearest would put them back."""
    nearest = weight.to(dtype)
    error = weight - nearest
    beyond = nearest.nextafter(torch.where(error > 0, torch.inf, -torch.inf).to(dtype))
    return torch.where(torch.rand_like(weight) < error / (beyond - nearest), beyond, nearest)
