"""The text in a field's value: a string, a number, a list of answers or a conversation."""

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from modelshield.errors import InputError
from modelshield.records.tables import MAX_TEXT_CHARACTERS

_USERS = {"user", "human"}
_ASSISTANTS = {"assistant", "gpt", "chatgpt", "model", "bard", "bing"}
_TOOLS = {"tool", "function", "function_call", "observation"}
_INSTRUCTIONS = {"system", "developer"}
_TEXT_PARTS = ("text", "input_text", "output_text")


class Opening(NamedTuple):
    """A conversation's first user turn and the reply to it."""

    question: str
    reply: str | None
    goes_on: bool


def tidy(text: str) -> str:
    """The one spelling of a text, whichever format or system it came through."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip()


def text_of(value: object) -> str | None:
    """Return a single value as text, or None for a null."""
    match value:
        case str():
            _check(value)
            return tidy(value)
        case None:
            return None
        case bool():
            return str(value).lower()
        case int() | Decimal():
            return str(value)
        case float():
            return None if math.isnan(value) else str(value)
    kind = "an object" if isinstance(value, Mapping) else f"a {type(value).__name__} value"
    raise InputError(f"expected text but found {kind}")


def answers_in(value: object) -> list[str]:
    """Return the answers in a field: none, one, a list of them, or an assistant's message."""
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        turns = list(_turns(value))
        if any(role in _USERS for role, _ in turns):
            raise InputError("the answer field holds a conversation; name it as the question field")
        texts = [_content(content) for role, content in turns[:1] if role in _ASSISTANTS]
    else:
        texts = [text_of(item) for item in (value if isinstance(value, list) else [value])]
    return [text for text in texts if text is not None]


def opening_of(conversation: object) -> Opening | None:
    """Return None unless the conversation opens with a user's text.

    No later turn is ever returned: it may quote a served reply, which an innocent model will echo.
    """
    turns = list(_turns(conversation))
    for role, _ in turns[:2]:
        if role not in _USERS | _ASSISTANTS | _TOOLS:
            raise InputError(f"unknown role {role[:40]!r}; use 'system', 'user' or 'assistant'")
    if not turns or turns[0][0] not in _USERS or not (question := _content(turns[0][1])):
        return None
    replied = len(turns) > 1 and turns[1][0] in _ASSISTANTS
    reply = _content(turns[1][1]) if replied else None
    return Opening(question, reply, goes_on=len(turns) > 1 + replied)


def _turns(conversation: object) -> Iterator[tuple[str, object]]:
    if not isinstance(conversation, list):
        raise InputError("a conversation must be a list of messages")
    for message in conversation:
        fields = _lower_keys(message)
        role = fields.get("role") or fields.get("from")
        if not isinstance(role, str):
            raise InputError("each message of a conversation needs a 'role' or a 'from' field")
        if (role := role.strip().lower()) not in _INSTRUCTIONS:
            yield role, fields.get("content", fields.get("value"))


def _content(content: object) -> str | None:
    if not isinstance(content, list):
        return text_of(content)
    parts = [_lower_keys(part) or {"text": part} for part in content]
    texts = [
        text_of(part.get("text", part.get("value")))
        for part in parts
        if part.get("type", "text") in _TEXT_PARTS
    ]
    found = [text for text in texts if text is not None]
    return text_of("\n".join(found)) if found else None


def _lower_keys(value: object) -> dict[str, object]:
    items = value.items() if isinstance(value, Mapping) else ()
    return {key.strip().lower(): item for key, item in items}


def _check(text: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"a text is over the limit of {MAX_TEXT_CHARACTERS:,} characters")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError("a text has a lone surrogate, which is half of a character") from error
