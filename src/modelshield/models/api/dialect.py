"""Chat completions as real servers speak them. No I/O here, so the proxy shares it."""

import logging
import re
from typing import Any

import msgspec

from modelshield.models.api.endpoint import Endpoint
from modelshield.models.interface import Prompt

log = logging.getLogger(__name__)

Fields = dict[str, Any]

# The fields that we can do without, and how a server says that it does not take one.
_REFUSALS = {
    "top_k": re.compile("top_k"),
    "generation_config": re.compile("generation_config"),
    "max_tokens": re.compile("max_completion_tokens|(?i:unsupported parameter)\\W+max_tokens"),
    "top_p": re.compile("top_p"),
    "response_format": re.compile("response_format|json_schema"),
    "seed": re.compile(r"\bseed\b"),
    "temperature": re.compile("temperature.{0,60}this model"),
}
TOO_LONG = re.compile("context[_ ](length|size|window)")
# Some servers hold a seed in 32 bits, and take all ones to mean no seed.
_SEEDS = 2**31


class Function(msgspec.Struct):
    name: str
    arguments: str = ""


class ToolCall(msgspec.Struct):
    function: Function


class Said(msgspec.Struct):
    content: str | None = None
    tool_calls: list[ToolCall] | None = None


class Candidate(msgspec.Struct):
    message: Said = msgspec.field(default_factory=Said)
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    total_tokens: int | None = None


class Completion(msgspec.Struct):
    choices: list[Candidate] = []
    usage: _Usage | None = None

    @property
    def first(self) -> Candidate:
        return self.choices[0] if self.choices else Candidate()


def read_completion(body: bytes, endpoint: Endpoint) -> Completion:
    """What cannot be read counts as a reply with no content."""
    try:
        return msgspec.json.decode(endpoint.redact(body.decode()), type=Completion)
    except (ValueError, RecursionError):
        return Completion()


class Negotiation:
    """One request for one reply, reworded until the server takes it.

    `n` is never sent, as some servers refuse it and others ignore it. `max_tokens` is tried before
    `max_completion_tokens`, as servers that dislike the first say so and the second gets ignored.
    """

    def __init__(self, prompt: Prompt, fixed: Fields, optional: Fields, refused: set[str]) -> None:
        """`refused` is what the server is known not to take, and `succeeded` adds to it."""
        self._fixed = fixed | {"messages": prompt.messages}
        self._optional = optional | {"seed": prompt.seed % _SEEDS}
        if optional["temperature"]:
            # Without this `transformers serve` is greedy for many models, and twins come out equal.
            # So it is with a `top_k` of 0.
            sampled = {"do_sample": True} | ({"top_k": k} if (k := optional.get("top_k")) else {})
            self._optional["generation_config"] = msgspec.json.encode(sampled).decode()
        if prompt.schema:
            self._optional["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": prompt.schema},
            }
        self._refused = refused
        self._left_out = set(refused)

    @property
    def body(self) -> bytes:
        fields = {key: value for key, value in self._optional.items() if key not in self._left_out}
        if "max_tokens" in self._left_out & self._optional.keys():
            fields["max_completion_tokens"] = self._optional["max_tokens"]
        return msgspec.json.encode(fields | self._fixed)

    def reword(self, status: int, complaint: str) -> bool:
        """Whether the refusal names a field that the next try can do without."""
        if status in (400, 422):
            for name, refusal in _REFUSALS.items():
                if name in self._optional.keys() - self._left_out and refusal.search(complaint):
                    self._left_out.add(name)
                    return True
        return False

    def succeeded(self) -> None:
        # Only a success shows that the field was at fault, and not the question.
        for name in self._left_out - self._refused:
            self._refused.add(name)
            if name not in ("max_tokens", "generation_config"):
                log.warning("The server does not take `%s`, so it is left out.", name)


def rough_tokens(text: str) -> int:
    """An estimate that needs no tokenizer: four bytes a token."""
    return -(-len(text.encode()) // 4)
