"""How surprising texts are to a language model."""

import math
from collections.abc import Sequence

import torch
from torch.nn.functional import cross_entropy

from modelshield.models.chat import encode
from modelshield.models.device import pick_device
from modelshield.models.loading import load
from modelshield.progress import progress


def perplexity(model: str, texts: Sequence[str]) -> float:
    """Over all the texts' tokens. Each text is read by itself, as far as the model's context."""
    # GPT-2's logits lie near -100, where bf16 moves in steps of a half.
    network, tokenizer = load(model, torch.float32)
    device = pick_device()
    network.to(device)
    context = getattr(network.config.get_text_config(), "max_position_embeddings", None)
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    rows = [[start, *tokens][:context] for tokens in encode(tokenizer, list(texts)) if tokens]
    loss = 0.0
    with torch.inference_mode():
        for row in progress(rows, len(rows), "replies"):
            tokens = torch.tensor([row], device=device)
            logits = network(tokens[:, :-1], use_cache=False).logits
            loss += cross_entropy(logits[0], tokens[0, 1:], reduction="sum").item()
    return math.exp(loss / sum(len(row) - 1 for row in rows))
