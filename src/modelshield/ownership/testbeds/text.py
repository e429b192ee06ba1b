"""A pretrained language model, measured on a file of text that marking never sees."""

import math
from collections.abc import Iterator

import torch
from numpy.random import Generator
from torch import Tensor, nn

from modelshield.errors import InputError
from modelshield.models.chat import encode
from modelshield.ownership.hosts import Host
from modelshield.ownership.hosts.language import LanguageModel
from modelshield.ownership.layers import all_layers, matrix
from modelshield.ownership.settings import TextTrials
from modelshield.ownership.stored import Stored
from modelshield.ownership.testbeds import Axis, Data, Testbed
from modelshield.ownership.training import cross_entropy
from modelshield.records.pairs import read_texts
from modelshield.streams import digest

_TEST_LENGTH, _THIEF_LENGTH = 128, 48
_MOST_TEXTS = 5000
# The layers that write to the residual stream, in GPT-2 and in Llama's family.
_WRITERS = ("c_proj", "o_proj", "down_proj")


class Text(Testbed):
    metric = "perplexity"
    tuning_rate = 1e-4
    fresh_rate = 3e-3

    original: LanguageModel

    def __init__(self, trials: TextTrials, folders: dict[str, str], stream: str) -> None:
        self.trials, self.folders = trials, folders
        self.original = self._load(trials.model)
        distinct = set(read_texts(trials.text, trials.column))
        texts = sorted(distinct, key=lambda text: digest(stream, text))[:_MOST_TEXTS]
        test = self._windows(texts[::2], _TEST_LENGTH)[: trials.test_tokens // _TEST_LENGTH]
        stolen = self._windows(texts[1::2], _THIEF_LENGTH)
        self.test, self.thief_data = (Data(x[:, :-1], x[:, 1:]) for x in (test, stolen))

    def independents(self) -> Iterator[tuple[str, Host]]:
        return ((name, self._load(name)) for name in self.trials.independent)

    def student(self, random: Generator) -> tuple[Host, Tensor, float]:
        """Pretrained, since learning a language from nothing takes far more than a few steps."""
        student = self._load(str(self.trials.student))
        if student.tokenizer.get_vocab() != self.original.tokenizer.get_vocab():
            raise InputError(f"{self.trials.student} has another tokenizer than the host")
        return student, self.thief_data.inputs, self.tuning_rate

    def neurons(self, network: nn.Module) -> list[list[Axis]]:
        """The residual stream, and the neurons of each MLP."""
        stream: list[Axis] = []
        mlps: dict[str, list[Axis]] = {}
        layers = all_layers(network)
        for name, layer in layers.items():
            units = [Axis(matrix(layer), 0)]
            units += [Axis(bias, 0) for key, bias in layer.named_parameters() if key == "bias"]
            inputs = [Axis(matrix(layer), 1)]
            outer, inner = (units, inputs) if name.endswith(_WRITERS) else (inputs, units)
            stream += outer
            if (parent := name.rpartition(".")[0]).endswith(".mlp"):
                mlps.setdefault(parent, []).extend(inner)
        # What is left are embeddings and norms. A head that is tied to one is listed already.
        listed = {parameter for layer in layers.values() for parameter in layer.parameters()}
        width = matrix(list(layers.values())[-1]).shape[1]
        stream += [
            Axis(parameter, -1)
            for parameter in network.parameters()
            if parameter not in listed and parameter.shape[-1] == width
        ]
        return [stream, *mlps.values()]

    def quality(self, host: Host) -> float:
        losses = [
            cross_entropy(host.logits(inputs), labels) * len(inputs)
            for inputs, labels in zip(*(part.split(4) for part in self.test), strict=True)
        ]
        return math.exp(float(torch.stack(losses).sum()) / len(self.test.inputs))

    def cost(self, before: float, after: float) -> float:
        return 100 * (after / before - 1)

    def _load(self, model: str) -> LanguageModel:
        return Stored(self.folders[model]).running()

    def _windows(self, texts: list[str], length: int) -> Tensor:
        encoded = encode(self.original.tokenizer, [f"{text}\n\n" for text in texts] or [""])
        tokens = torch.tensor([token for text in encoded for token in text])
        if len(tokens) <= length:
            raise InputError(f"{self.trials.text} has too little text to test on and to train on")
        return tokens.unfold(0, length + 1, length)
