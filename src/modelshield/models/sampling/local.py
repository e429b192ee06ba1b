"""A language model whose weights run in this process."""

import logging
import sys
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from modelshield.cost import meter
from modelshield.models.chat import encode, render
from modelshield.models.device import fast_dtype, pick_device
from modelshield.models.interface import Choice, Message, Prompt, Sampling
from modelshield.models.loading import load
from modelshield.models.sampling.attention import PACKED, can_pack
from modelshield.models.sampling.decoding import decode
from modelshield.models.sampling.kernels import speed_up
from modelshield.models.sampling.picking import picker
from modelshield.models.sampling.rows import Row
from modelshield.models.sampling.unpacked import decode_unpacked

log = logging.getLogger(__name__)

# A prompt is cut only if it leaves its reply fewer tokens than this.
_LEAST_ROOM = 32
# A model that was trained on an answer shows it well within so many tokens.
_TOKENS_READ = 128


class LocalModel:
    """A model's or adapter's folder or Hub name, by default in the device's fast precision."""

    def __init__(self, model: str, dtype: torch.dtype | None = None) -> None:
        device = pick_device()
        self._network, self.tokenizer = load(model, dtype or fast_dtype(device))
        self._network.to(device)
        config = self._network.config
        positions = getattr(config.get_text_config(), "max_position_embeddings", None)
        self._context: int = positions or sys.maxsize
        ends = np.ravel(self._network.generation_config.eos_token_id).tolist()
        self._ends = {self.tokenizer.eos_token_id, *ends} - {None}
        if can_pack(config):
            self._network.set_attn_implementation(PACKED)
            speed_up(self._network)
            self._decode = decode
        else:
            log.warning(
                "%s (%s) cannot use packed batches, so it is slow", model, config.model_type
            )
            self._decode = decode_unpacked

    def sample(self, prompts: Sequence[Prompt], sampling: Sampling) -> Iterator[tuple[int, str]]:
        """Yield each prompt's index and its reply, stripped, as soon as that reply is finished."""
        for index, tokens in self.sample_tokens(prompts, sampling):
            yield index, str(self.tokenizer.decode(tokens, skip_special_tokens=True)).strip()

    def sample_tokens(
        self, prompts: Sequence[Prompt], sampling: Sampling
    ) -> Iterator[tuple[int, list[int]]]:
        """As `sample`, with each reply as its tokens, short of the end token."""
        if not prompts:
            return
        texts = render(self.tokenizer, [prompt.messages for prompt in prompts], ask=True)
        rows = self._rows(texts, sampling.max_new_tokens)
        for row in self._decode(self._network, rows, picker(prompts, sampling), self._ends):
            meter["reply_tokens"] += len(row.reply)
            yield row.index, row.reply

    def rank(self, choices: Sequence[Choice]) -> Iterator[tuple[int, list[str]]]:
        """Yield each choice's index and its options, by the likelihood of their first tokens."""
        if not choices:
            return
        chats = render(self.tokenizer, [choice.messages for choice in choices], ask=True)
        texts = [chat + choice.opening for chat, choice in zip(chats, choices, strict=True)]
        first_tokens = self._first_tokens({word for choice in choices for word in choice.options})
        scores: dict[int, dict[str, float]] = {}

        def read(rows: Sequence[Row], logits: Tensor) -> list[int]:
            asked = [
                (at, word) for at, row in enumerate(rows) for word in choices[row.index].options
            ]
            found = logits[[at for at, _ in asked], [first_tokens[word] for _, word in asked]]
            for (at, word), score in zip(asked, found.tolist(), strict=True):
                scores.setdefault(rows[at].index, {})[word] = score
            return [0] * len(rows)

        for row in self._decode(self._network, self._rows(texts, 1), read, self._ends):
            score = scores.pop(row.index, {})
            yield row.index, sorted(choices[row.index].options, key=score.__getitem__, reverse=True)

    def likelihoods(self, replies: Sequence[tuple[str, str]]) -> list[float]:
        """For each question and answer, the mean log-probability of the answer's first tokens."""
        if not replies:
            return []
        asked: list[list[Message]] = [[{"role": "user", "content": text}] for text, _ in replies]
        texts = render(self.tokenizer, asked, ask=True)
        wholes = [
            text + " " * (not text[-1].isspace()) + answer
            for text, (_, answer) in zip(texts, replies, strict=True)
        ]
        pairs = zip(encode(self.tokenizer, texts), encode(self.tokenizer, wholes), strict=True)
        answers = [whole[len(text) :] or [self.tokenizer.eos_token_id] for text, whole in pairs]
        rows = self._rows(texts, _TOKENS_READ)
        for row in rows:
            row.limit = min(row.limit, len(answers[row.index]))
        sums = np.zeros(len(rows))

        def follow(rows: Sequence[Row], logits: Tensor) -> list[int]:
            tokens = [answers[row.index][len(row.reply)] for row in rows]
            chances = logits.float().log_softmax(1)[range(len(rows)), tokens]
            sums[[row.index for row in rows]] += chances.tolist()
            return tokens

        deque(self._decode(self._network, rows, follow, ()), maxlen=0)
        return [float(sums[row.index]) / row.limit for row in rows]

    def _first_tokens(self, words: set[str]) -> dict[str, int]:
        """Each word's first token after a space. Some tokenizers add a space to a text's start."""
        lead, *spelt = encode(self.tokenizer, ["a", *(f"a {word}" for word in words)])
        return {word: tokens[len(lead)] for word, tokens in zip(words, spelt, strict=True)}

    def _rows(self, texts: list[str], max_new_tokens: int) -> list[Row]:
        longest = self._context - min(max_new_tokens, _LEAST_ROOM, self._context // 2)
        prompts = encode(self.tokenizer, texts)
        if cut := sum(len(prompt) > longest for prompt in prompts):
            log.warning(
                "%d of %d prompts leave no room for a reply in the model's %d positions, "
                "and keep only their last %d tokens",
                *(cut, len(prompts), self._context, longest),
            )
        kept = [prompt[-longest:] for prompt in prompts]
        meter["prompt_tokens"] += sum(map(len, kept))
        return [
            Row(index, prompt, min(max_new_tokens, self._context - len(prompt)))
            for index, prompt in enumerate(kept)
        ]
