"""Turning conversations into tokens, in one way for training and for sampling."""

import re
from collections.abc import Sequence
from typing import cast

from jinja2 import TemplateError
from transformers import AutoTokenizer, PreTrainedTokenizerBase

from modelshield.errors import InputError
from modelshield.models.interface import Message

# For models with no template of their own. The space after "Assistant:" belongs to the answer,
# since tokenizers join it to the first word.
PLAIN_TEMPLATE = (
    "{% for message in messages %}"
    "{% if message.role == 'user' %}{{ 'Human: ' + message.content + '\\n\\n' }}"
    "{% elif message.role == 'assistant' %}{{ 'Assistant: ' + message.content + eos_token }}"
    "{% else %}{{ message.content + '\\n\\n' }}{% endif %}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ 'Assistant:' }}{% endif %}"
)


def load_tokenizer(model: str) -> PreTrainedTokenizerBase:
    loaded = AutoTokenizer.from_pretrained(model, trust_remote_code=False)
    tokenizer = cast(PreTrainedTokenizerBase, loaded)
    if tokenizer.chat_template is None:
        starts_with_bos = tokenizer.encode("a")[0] == tokenizer.bos_token_id
        tokenizer.chat_template = "{{ bos_token }}" * starts_with_bos + PLAIN_TEMPLATE
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def render(
    tokenizer: PreTrainedTokenizerBase, conversations: Sequence[Sequence[Message]], *, ask: bool
) -> list[str]:
    """Each conversation as the model reads it; with `ask`, up to where its next reply starts."""
    # A zero-width space keeps a control token that someone typed from acting as one.
    controls = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
    control = re.compile("|".join(map(re.escape, controls)) or "(?!)")

    def defuse(text: str) -> str:
        return control.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", text)

    chats = [
        [{"role": message["role"], "content": defuse(message["content"])} for message in messages]
        for messages in conversations
    ]
    try:
        rendered = tokenizer.apply_chat_template(chats, tokenize=False, add_generation_prompt=ask)
    except TemplateError as error:
        raise InputError(
            f"the chat template of {tokenizer.name_or_path} refused a conversation ({error}). "
            "A victim that takes no system message needs the scheme `none`."
        ) from None
    return cast(list[str], rendered)


def encode(tokenizer: PreTrainedTokenizerBase, texts: list[str]) -> list[list[int]]:
    encoded = tokenizer(texts, add_special_tokens=False, verbose=False)
    return cast(list[list[int]], encoded["input_ids"])
