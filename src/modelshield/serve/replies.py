"""What a client receives. It is built from its request and the served draws, and nothing else."""

import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from modelshield.models.api.dialect import Fields, Function, rough_tokens
from modelshield.serve.chat import Chat

_PIECE = re.compile(r".{1,32}", re.DOTALL)


@dataclass(frozen=True)
class Served:
    content: str | None
    calls: list[Function]
    finish_reason: str


def whole(chat: Chat, served: list[Served]) -> bytes:
    choices = []
    for index, one in enumerate(served):
        message: Fields = {"role": "assistant", "content": one.content}
        if one.calls:
            message["tool_calls"] = [_tool_call(call) for call in one.calls]
        choices.append(_choice(index, one.finish_reason, message=message))
    reply = _heading(chat, "chat.completion") | {"choices": choices, "usage": _usage(chat, served)}
    return msgspec.json.encode(reply)


def streamed(chat: Chat, served: list[Served]) -> bytes:
    """The finished reply as server-sent events, all at once: the coin needs every draw's end."""
    heading = _heading(chat, "chat.completion.chunk")
    chunks = []
    for index, one in enumerate(served):
        chunks += [heading | {"choices": [_choice(index, None, delta=d)]} for d in _deltas(one)]
        chunks.append(heading | {"choices": [_choice(index, one.finish_reason, delta={})]})
    if chat.stream_options and chat.stream_options.include_usage:
        chunks.append(heading | {"choices": [], "usage": _usage(chat, served)})
    events = [*map(msgspec.json.encode, chunks), b"[DONE]"]
    return b"".join(b"data: %b\n\n" % event for event in events)


def _deltas(served: Served) -> Iterator[Fields]:
    yield {"role": "assistant", "content": None if served.content is None else ""}
    for piece in _PIECE.findall(served.content or ""):
        yield {"content": piece}
    for index, call in enumerate(served.calls):
        yield {"tool_calls": [_tool_call(call) | {"index": index}]}


def _heading(chat: Chat, kind: str) -> Fields:
    name = f"chatcmpl-{secrets.token_hex(12)}"
    return {"id": name, "object": kind, "created": int(time.time()), "model": chat.model}


def _choice(index: int, finish_reason: str | None, **said: Fields) -> Fields:
    return {"index": index, **said, "logprobs": None, "finish_reason": finish_reason}


def _tool_call(call: Function) -> Fields:
    return {"id": f"call_{secrets.token_hex(12)}", "type": "function", "function": call}


def _usage(chat: Chat, served: list[Served]) -> Fields:
    """Estimates, as the victim's own counts include the instruction and the list of words."""
    asked = rough_tokens(chat.text)
    answered = sum(
        rough_tokens((one.content or "") + "".join(c.name + c.arguments for c in one.calls))
        for one in served
    )
    return {"prompt_tokens": asked, "completion_tokens": answered, "total_tokens": asked + answered}
