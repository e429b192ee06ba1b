"""A client's request. Only the fields named here are read, so `seed` never reaches the victim."""

from typing import Annotated, Any, Literal, cast

import msgspec
from msgspec import Meta

from modelshield.models.api.dialect import Fields
from modelshield.models.interface import Message
from modelshield.records.ledger import Turn
from modelshield.schemes import Scheme
from modelshield.serve.refusal import RefusalError
from modelshield.serve.settings import MAX_TEMPERATURE

MAX_CHOICES = 8
MAX_MESSAGES = 2048
MAX_STOPS = 16

# Each of these can make sampling greedy at any temperature.
NARROWING = ("top_p", "top_k", "min_p", "logit_bias")
PASSED_ON = (
    *("frequency_penalty", "presence_penalty", "reasoning_effort", "verbosity"),
    *("tools", "tool_choice", "parallel_tool_calls", "response_format"),
)
# Log-probabilities would show what the instruction made likely. The rest has no text to record.
_UNSUPPORTED = ("logprobs", "top_logprobs", "audio", "functions")

Positive = Annotated[int, Meta(ge=1, le=2**31)]


class ChatMessage(msgspec.Struct, omit_defaults=True):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Fields] | None = None
    name: str | None = None
    tool_calls: list[Fields] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(str(part["text"]) for part in self.content if "text" in part)
        return self.content or ""

    @property
    def is_text(self) -> bool:
        parts = self.content if isinstance(self.content, list) else []
        return all(part.get("type") == "text" for part in parts)


class _StreamOptions(msgspec.Struct):
    include_usage: bool | None = None


class Chat(msgspec.Struct):
    model: str
    messages: Annotated[list[ChatMessage], Meta(min_length=1, max_length=MAX_MESSAGES)]
    n: Annotated[int, Meta(ge=1, le=MAX_CHOICES)] | None = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    stop: str | Annotated[list[str], Meta(max_length=MAX_STOPS)] | None = None
    temperature: Annotated[float, Meta(ge=0, le=MAX_TEMPERATURE)] | None = None
    max_tokens: Positive | None = None
    max_completion_tokens: Positive | None = None
    top_p: float | None = None
    top_k: int | None = None
    min_p: float | None = None
    logit_bias: dict[str, float] | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    reasoning_effort: str | None = None
    verbosity: str | None = None
    tools: list[Fields] | None = None
    tool_choice: str | Fields | None = None
    parallel_tool_calls: bool | None = None
    response_format: Fields | None = None
    logprobs: Any = None
    top_logprobs: Any = None
    audio: Any = None
    functions: Any = None

    def given(self, names: tuple[str, ...]) -> Fields:
        return {name: value for name in names if (value := getattr(self, name)) not in (None, [])}

    @property
    def text(self) -> str:
        return "\n".join(message.text for message in self.messages)

    @property
    def question(self) -> str:
        asked = [message for message in self.messages if message.role == "user"]
        return (asked or self.messages)[-1].text

    @property
    def turns(self) -> list[Turn] | None:
        """The conversation's text for the ledger, unless it is one bare question."""
        if [message.role for message in self.messages] == ["user"]:
            return None
        return [Turn(message.role, message.text) for message in self.messages]

    @property
    def can_carry_an_instruction(self) -> bool:
        return (
            not (self.tools or self.response_format)
            and self.messages[-1].role == "user"
            and all(message.is_text for message in self.messages)
        )

    def under(self, scheme: Scheme) -> list[Message]:
        """The conversation that the victim is given: the scheme's prompt around the last turn."""
        messages = msgspec.to_builtins(self.messages)
        *lead, asked = scheme.prompt(self.question)
        if asked["content"] != self.question:
            messages[-1]["content"] = asked["content"]
        # Many chat templates take one system message only.
        first = self.messages[0]
        if lead and lead[0]["role"] == "system" and first.role in ("system", "developer"):
            merged = f"{first.text}\n\n{lead[0]['content']}"
            lead, messages = [{"role": first.role, "content": merged}, *lead[1:]], messages[1:]
        return cast(list[Message], [*lead, *messages])

    def until_stop(self, text: str) -> str:
        stops = [self.stop] if isinstance(self.stop, str) else self.stop or []
        return text[: min((text.find(s) for s in stops if s and s in text), default=len(text))]


_decode = msgspec.json.Decoder(Chat).decode


def read_chat(body: bytes) -> Chat:
    try:
        chat = _decode(body)
    except (ValueError, RecursionError) as error:
        raise RefusalError(400, "invalid_request", str(error)) from None
    for name in _UNSUPPORTED:
        if getattr(chat, name):
            raise RefusalError(400, "unsupported_parameter", f"`{name}` is not supported.")
    if chat.response_format == {"type": "text"}:
        chat.response_format = None
    return chat
