"""What requests to an API cost, and holding a run to its rate and its caps."""

import threading
import time
from collections.abc import Sequence

import msgspec

from modelshield.errors import InputError
from modelshield.models.api.dialect import rough_tokens
from modelshield.models.interface import ApiLimits, Prompt, Sampling


class CapReachedError(InputError):
    """The run may spend no more. Every reply that it paid for has been handed over."""


def prompt_tokens(prompts: Sequence[Prompt]) -> int:
    # As JSON, a message is longer by about what a chat template adds.
    sent = ([prompt.messages, prompt.schema] for prompt in prompts)
    return sum(rough_tokens(msgspec.json.encode(one).decode()) for one in sent)


def describe_cost(prompts: Sequence[Prompt], sampling: Sampling) -> str:
    return (
        f"{len(prompts):,} requests, with about {prompt_tokens(prompts):,} tokens of prompts and "
        f"at most {len(prompts) * sampling.max_new_tokens:,} tokens of replies. "
        "A reply that is unusable, or names no watermark words, costs another request."
    )


class Budget:
    """Shared by a run's threads. A request holds its worst cost until its true cost is known."""

    def __init__(self, limits: ApiLimits) -> None:
        self._limits = limits
        self._changed = threading.Condition()
        self._next_turn = 0.0
        self._held = 0
        self.requests = 0
        self.tokens = 0

    def reserve(self, tokens: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._held or self._fits(tokens))
            if self.requests == self._limits.max_requests:
                raise self._stop(f"{self.requests:,} requests")
            if not self._fits(tokens):
                raise self._stop(f"{self._limits.max_total_tokens:,} tokens")
            self.requests += 1
            self._held += tokens

    def settle(self, reserved: int, spent: int) -> None:
        with self._changed:
            self._held -= reserved
            self.tokens += spent
            self._changed.notify_all()

    def seconds_to_wait(self) -> float:
        """Take the next turn to send."""
        with self._changed:
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self._next_turn = turn + 60 / self._limits.requests_per_minute
            return turn - now

    def _fits(self, tokens: int) -> bool:
        cap = self._limits.max_total_tokens
        return cap is None or self.tokens + self._held + tokens <= cap

    def _stop(self, cap: str) -> CapReachedError:
        return CapReachedError(f"stopped at the cap of {cap}; run it again to go on from there")
