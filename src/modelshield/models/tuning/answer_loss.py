"""The loss on answer tokens, with no work spent on padding or on logits that nothing reads."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface
from transformers.activations import NewGELUActivation

from modelshield.models.tuning.examples import UNLABELLED, Example

# In these, tokens meet only in plain attention, and the logits are the head's output as it is.
# Any other architecture runs as it is, a row at a time.
PACKABLE = {"gpt2", "gpt_neox", "llama", "mistral", "qwen2", "qwen3"}

# Not cuDNN's, which builds a graph for each new length.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class AnswerLoss(nn.Module):
    """Sums the loss of rows that it lays end to end. It changes how `model` attends."""

    def __init__(self, model: Any, precision: torch.dtype) -> None:
        super().__init__()
        self.model = model
        self.precision = precision
        self.packs = model.config.model_type in PACKABLE
        if self.packs:
            AttentionInterface.register("within_rows", _attend_within_rows)
            model.set_attn_implementation("within_rows")
        for name, module in list(model.named_modules()):
            if isinstance(module, NewGELUActivation):
                # GPT-2 spells this function out in eight operations.
                model.set_submodule(name, nn.GELU(approximate="tanh"))

    def forward(self, rows: Sequence[Example]) -> Tensor:
        device = self.model.device
        mixed = self.precision != torch.float32
        with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
            if self.packs:
                return self._packed_loss(rows, device)
            return torch.stack([own_loss(self.model, row) for row in rows]).sum()

    def _packed_loss(self, rows: Sequence[Example], device: torch.device) -> Tensor:
        # A row's last token predicts nothing, so it is not read.
        lengths = [len(row["input_ids"]) - 1 for row in rows]
        tokens = torch.tensor([[token for row in rows for token in row["input_ids"][:-1]]])
        targets = torch.tensor([label for row in rows for label in row["labels"][1:]])
        positions = torch.cat([torch.arange(length) for length in lengths])[None]
        learned = (targets != UNLABELLED).nonzero()[:, 0]
        hidden = self.model.base_model(
            input_ids=tokens.to(device),
            position_ids=positions.to(device),
            use_cache=False,
            row_lengths=lengths,
        ).last_hidden_state[0]
        logits = self.model.get_output_embeddings()(hidden.index_select(0, learned.to(device)))
        wanted = targets[learned, None].to(device)
        loss: Tensor = _CrossEntropy.apply(logits, wanted)  # type: ignore[no-untyped-call]
        return loss


def own_loss(model: Any, row: Example) -> Tensor:
    """The summed loss of one row, from the model's own logits."""
    inputs = {name: torch.tensor([ids], device=model.device) for name, ids in row.items()}
    labels = inputs.pop("labels")[0, 1:]
    logits = model(**inputs, use_cache=False).logits[0, :-1]
    return nn.functional.cross_entropy(logits.float(), labels, reduction="sum")


def count_learned(rows: Sequence[Example]) -> int:
    return sum(label != UNLABELLED for row in rows for label in row["labels"][1:])


def _attend_within_rows(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    row_lengths: list[int],
    dropout: float = 0.0,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: object,
) -> tuple[Tensor, None]:
    """Causal attention in each row alone. One mask over all rows would cost the square of all."""
    groups = query.shape[1] // key.shape[1]
    if groups > 1:
        key, value = key.repeat_interleave(groups, 1), value.repeat_interleave(groups, 1)
    rows = zip(*(x.split(row_lengths, 2) for x in (query, key, value)), strict=True)
    scale = scaling or query.shape[-1] ** -0.5
    with sdpa_kernel(_KERNELS):
        attended = [_attend(q, k, v, scale, dropout, sliding_window) for q, k, v in rows]
    return torch.cat([row.transpose(1, 2) for row in attended], 1), None


def _attend(
    q: Tensor, k: Tensor, v: Tensor, scale: float, dropout: float, window: int | None
) -> Tensor:
    length = q.shape[2]
    window = window or length
    if q.is_cuda and window >= length:
        return scaled_dot_product_attention(q, k, v, None, dropout, is_causal=True, scale=scale)
    # On a CPU, plain matrix products take under half the time of the fused kernel.
    unseen = q.new_full((length, length), -torch.inf)
    scores = torch.baddbmm(unseen.triu(1) + unseen.tril(-window), q[0], k[0].mT, alpha=scale)
    return nn.functional.dropout(scores.softmax(2), dropout) @ v


class _CrossEntropy(torch.autograd.Function):
    """Summed cross-entropy. Torch's keeps three fp32 arrays of the logits' size; this keeps one,
    in the logits' own type, and turns it into their gradient."""

    @staticmethod
    def forward(context: Any, logits: Tensor, targets: Tensor) -> Tensor:
        with torch.autocast(logits.device.type, enabled=False):
            probabilities = logits.softmax(1)  # Sums in fp32 whatever the type.
        right = probabilities.gather(1, targets).float()
        context.save_for_backward(probabilities.scatter_(1, targets, (right - 1).to(logits.dtype)))
        return -right.clamp_min(torch.finfo(right.dtype).tiny).log().sum()

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor, None]:
        return context.saved_tensors[0].mul_(scale), None
