"""Questions and answers as the tokens that a student is trained on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from transformers import PreTrainedTokenizerBase
from trl.data_utils import common_prefix_length

from modelshield.errors import InputError
from modelshield.models.chat import encode, render
from modelshield.models.interface import Message

log = logging.getLogger(__name__)

UNLABELLED = -100

# `input_ids`, and `labels` that repeat them where a token is learned: TRL's tokenized row.
Example = dict[str, list[int]]


@dataclass(frozen=True)
class Examples:
    kept: list[Example]
    truncated: int
    lost: int


def tokenize(
    tokenizer: PreTrainedTokenizerBase, rows: Sequence[tuple[str, str]], max_length: int
) -> Examples:
    """Label each answer and the token that ends it. TRL would cut and drop rows without a word."""
    if not rows:
        raise InputError("there are no rows to train on")
    chats: list[list[Message]] = [
        [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
        for question, answer in rows
    ]
    prompts = encode(tokenizer, render(tokenizer, [chat[:1] for chat in chats], ask=True))
    # Some templates put a line break after the end token, where no sampler ever gets to.
    wholes = encode(tokenizer, [text.rstrip() for text in render(tokenizer, chats, ask=False)])

    kept, truncated = [], 0
    for prompt, whole in zip(prompts, wholes, strict=True):
        # The prompt's last token can merge with the answer's first.
        start = common_prefix_length(prompt, whole)
        if start < max_length:
            truncated += len(whole) > max_length
            labels = [UNLABELLED] * start + whole[start:max_length]
            kept.append({"input_ids": whole[:max_length], "labels": labels})

    lost = len(rows) - len(kept)
    if not kept:
        raise InputError(
            f"no row is left to train on: all {lost} questions fill the limit of {max_length} "
            "tokens by themselves. Raise max_length, if the model's context allows."
        )
    if truncated or lost:
        log.warning(
            "of %d rows, the limit of %d tokens cut the answers of %d and left none of %d more",
            *(len(rows), max_length, truncated, lost),
        )
    return Examples(kept, truncated, lost)
