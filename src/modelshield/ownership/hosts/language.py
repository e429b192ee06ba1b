"""A causal language model of transformers. Triggers are text, so any tokenizer can read them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import linear
from transformers import GenerationConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.activations import NewGELUActivation

from modelshield.errors import InputError
from modelshield.models.chat import encode
from modelshield.models.device import fast_dtype
from modelshield.ownership.hosts import Host, Pace, Triggers
from modelshield.ownership.layers import hidden_layers

# The model writes its own examples, so that its owner needs no data.
_TEXTS, _TEXT_TOKENS = 64, 48
_TRIGGER_WORDS = 3
_FRONTIER_TOKENS = 6
_WORD = re.compile(r" [^\W\d_]{2,}")


class LanguageModel(Host):
    task = "language"
    batch = 4
    teaching = Pace(32, 4e-5)
    mending = Pace(12, 1e-5)
    tolerated_noise = 0.03

    network: Any

    def __init__(self, network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__(network)
        self.tokenizer = tokenizer
        for name, module in list(network.named_modules()):
            if isinstance(module, NewGELUActivation):
                network.set_submodule(name, nn.GELU(approximate="tanh"))

    def logits(self, examples: Tensor, **options: object) -> Tensor:
        with self._quickly():
            output = self.network(input_ids=examples.to(self.device), use_cache=False, **options)
        logits: Tensor = output.logits.float()
        return logits

    def examples(self, random: Generator) -> Tensor:
        return self.write(_TEXTS, _TEXT_TOKENS, random)

    def write(self, count: int, tokens: int, random: Generator) -> Tensor:
        """Samples of the model's own distribution, each from a random first word."""
        starts = torch.from_numpy(random.choice(list(self._words), (count, 1))).to(self.device)
        own = self.network.generation_config
        # `generate` fills the gaps in its settings from the model's, which may narrow the samples.
        self.network.generation_config = GenerationConfig(do_sample=True, top_k=0)
        try:
            with torch.random.fork_rng(), self._quickly():
                torch.manual_seed(int(random.integers(2**63)))
                written: Tensor = self.network.generate(
                    starts, attention_mask=torch.ones_like(starts), max_new_tokens=tokens - 1
                )
        finally:
            self.network.generation_config = own
        return written.cpu()

    def random_triggers(self, count: int, random: Generator) -> Triggers:
        """The second label is the word that is most nearly as likely as the random first, so that
        neither side of the coin asks for a large change."""
        openings = torch.from_numpy(random.choice(list(self._words), (count, _TRIGGER_WORDS)))
        logits = self._next_words(openings)
        first = torch.from_numpy(random.integers(len(self._words), size=(count, 1)))
        gaps = (logits - logits.gather(1, first)).abs().scatter(1, first, torch.inf)
        return self._triggers(openings, torch.cat([first, gaps.argmin(1, keepdim=True)], 1))

    def frontier_triggers(self, count: int, random: Generator) -> Triggers:
        """Text has no gradient to follow, so these are the closest calls among many openings."""
        openings = self.write(4 * count, _FRONTIER_TOKENS, random)
        best = self._next_words(openings).topk(2)
        closest = best.values.diff()[:, 0].abs().argsort()[:count]
        return self._triggers(openings[closest], best.indices[closest])

    def scores(self, triggers: Triggers) -> Tensor:
        """Of the first token in which a trigger's two continuations differ."""
        prompts, labels = _texts(triggers.inputs), _texts(triggers.labels)
        whole = encode(self.tokenizer, [prompts[n // 2] + label for n, label in enumerate(labels)])
        forks = [_fork(*pair) for pair in zip(whole[::2], whole[1::2], strict=True)]
        longest = max(len(shared) for shared, _ in forks)
        tokens = torch.tensor([shared + [0] * (longest - len(shared)) for shared, _ in forks])
        ends = torch.tensor([len(shared) - 1 for shared, _ in forks], device=self.device)

        def last_only(_: nn.Module, given: tuple[Tensor]) -> Tensor:
            return given[0][torch.arange(len(ends), device=self.device), ends, None]

        with self.network.get_output_embeddings().register_forward_pre_hook(last_only):
            logits = self.logits(tokens)[:, 0]
        branches = torch.tensor([branches for _, branches in forks], device=self.device)
        return logits.log_softmax(1).gather(1, branches)

    def trainable(self) -> list[nn.Parameter]:
        """Not the embeddings or the head: half of a small model, and the easiest to swap."""
        return [p for layer in hidden_layers(self.network).values() for p in layer.parameters()]

    def _next_words(self, openings: Tensor) -> Tensor:
        return self.logits(openings, logits_to_keep=1)[:, -1, list(self._words)].cpu()

    def _triggers(self, openings: Tensor, places: Tensor) -> Triggers:
        """From tokens, and the places of the labels among the words."""
        words = list(self._words.values())
        labels = _bytes([words[place] for place in places.flatten().tolist()])
        return Triggers(_bytes(self.tokenizer.batch_decode(openings)), labels.unflatten(0, (-1, 2)))

    @cached_property
    def _words(self) -> dict[int, str]:
        """The tokens that are a whole word."""
        size = min(len(self.tokenizer), self.network.get_input_embeddings().num_embeddings)
        # Some tokenizers drop the space before a text's first token, so each is decoded twice over.
        twice = self.tokenizer.batch_decode([[token, token] for token in range(size)])
        halves = (text[len(text) // 2 :] for text in twice)
        words = {token: half for token, half in enumerate(halves) if _WORD.fullmatch(half)}
        if len(words) < 20:
            raise InputError("the tokenizer has too few whole words to make triggers from")
        return words

    @contextmanager
    def _quickly(self) -> Iterator[None]:
        """In bf16 where that is faster. GPT-2's logits lie near -100, where bf16 has steps of 0.5,
        so the part of them that all positions share is computed in fp32."""
        head = self.network.get_output_embeddings()
        shared = []

        def centre(_: nn.Module, given: tuple[Tensor]) -> Tensor:
            shared.append(given[0].detach().flatten(0, -2).float().nanmean(0))
            return given[0] - shared[-1]

        def restore(_: nn.Module, __: object, logits: Tensor) -> Tensor:
            with torch.autocast(self.device.type, enabled=False):
                return logits + linear(shared.pop(), head.weight)

        mixed = fast_dtype(self.device) != torch.float32
        with (
            head.register_forward_pre_hook(centre),
            head.register_forward_hook(restore),
            torch.autocast(self.device.type, torch.bfloat16, enabled=mixed),
        ):
            yield


def _fork(first: list[int], second: list[int]) -> tuple[list[int], list[int]]:
    """The tokens that two texts start with, and the next of each. A tie if there are none."""
    for at, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return (first[:at], [one, other]) if at else ([0], [0, 0])
    return [0], [0, 0]


def _bytes(texts: list[str]) -> Tensor:
    """UTF-8, a row for each text, padded with zeros."""
    padded = np.array([text.encode() for text in texts])
    return torch.from_numpy(padded.view(np.uint8).reshape(len(texts), -1))


def _texts(padded: Tensor) -> list[str]:
    return [bytes(row).rstrip(b"\0").decode() for row in padded.flatten(0, -2).tolist()]
