"""Swapping a loaded model's modules for quicker ones that compute the same function."""

from typing import cast

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D


def speed_up(network: PreTrainedModel) -> None:
    """For inference only: afterwards the model can be neither trained nor saved."""
    if network.config.model_type == "gpt2":
        _centre_logits(network.get_output_embeddings())
    prepack = (
        network.device.type == "cpu"
        and network.dtype == torch.bfloat16
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
    # By name, so that each old module is freed as it is replaced.
    for name in [name for name, _ in network.named_modules()]:
        module = network.get_submodule(name)
        if isinstance(module, NewGELUActivation):
            network.set_submodule(name, nn.GELU(approximate="tanh"))
        elif prepack and isinstance(module, nn.Linear):
            network.set_submodule(name, _PrepackedLinear(module.weight, module.bias))
        elif prepack and isinstance(module, Conv1D):
            network.set_submodule(name, _PrepackedLinear(module.weight.T, module.bias))


def _centre_logits(head: nn.Linear) -> None:
    """GPT-2's logits lie near -100, where bf16 has steps of 0.5. Softmax ignores a shift."""
    head.weight = nn.Parameter(head.weight - head.weight.mean(0))


class _PrepackedLinear(nn.Module):
    """Keeps its weight in oneDNN's layout, to which a plain layer converts it at every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), 64)
        self._bias = bias

    def forward(self, states: Tensor) -> Tensor:
        output = torch.ops.mkldnn._linear_pointwise(
            states, self._weight, self._bias, "none", [], ""
        )
        return cast(Tensor, output)
