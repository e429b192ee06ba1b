"""The layers of any PyTorch model, each seen as a matrix with a row for each unit."""

import math

from torch import Tensor, nn

# Conv1D is GPT-2's linear layer, which keeps its weight transposed.
_TRANSPOSED = "Conv1D"


def all_layers(network: nn.Module) -> dict[str, nn.Module]:
    """In the order in which the model declares them. The last is taken to be its head."""
    return {
        name: module
        for name, module in network.named_modules()
        if isinstance(module, nn.Linear | nn.Conv1d | nn.Conv2d | nn.Conv3d)
        or type(module).__name__ == _TRANSPOSED
    }


def hidden_layers(network: nn.Module) -> dict[str, nn.Module]:
    return dict(list(all_layers(network).items())[:-1])


def matrix(layer: nn.Module) -> Tensor:
    """A view of the layer's weight, so writing to it changes the layer."""
    weight = layer.get_parameter("weight").detach()
    return weight.T if type(layer).__name__ == _TRANSPOSED else weight.view(len(weight), -1)


def spread(weights: Tensor) -> float:
    """How widely the means over units vary. It is about 1 if the weights are independent."""
    return float(weights.mean(0).std() / weights.std()) * math.sqrt(len(weights))
