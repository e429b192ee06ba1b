"""What the rest of the package may ask of a language model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict

from pydantic import Field

from modelshield.settings import Settings

if TYPE_CHECKING:
    from modelshield.models.steering import Steering

# Whose model it is. That decides which key an API is sent.
Role = Literal["victim", "suspect", "paraphraser"]


def is_url(model: str) -> bool:
    return model.lower().startswith(("http://", "https://"))


class ApiLimits(Settings):
    """How hard one run may use a model behind an API. A cap stops it, and a rerun goes on."""

    concurrency: int = Field(default=8, ge=1, le=1000)
    requests_per_minute: float = Field(default=3000, gt=0)
    max_requests: int | None = Field(default=None, ge=0)
    max_total_tokens: int | None = Field(default=None, ge=0)


DEFAULT_LIMITS = ApiLimits()


class Message(TypedDict):
    role: str
    content: str


class Sampling(Settings):
    """All that shapes a reply. A model's own generation config adds only its end tokens."""

    max_new_tokens: int = Field(default=256, ge=1, le=32_768)
    temperature: float = Field(default=0.8, ge=0, le=10)  # 0 is greedy
    top_k: int = Field(default=50, ge=0)  # 0 keeps every token


@dataclass(frozen=True)
class Prompt:
    """A request for one reply, whose random choices come from `seed` and nothing else."""

    messages: Sequence[Message]
    seed: int
    # The JSON schema that the reply should follow. A model may ignore it.
    schema: dict[str, Any] | None = None
    # Chooses the tokens in place of a plain draw. Only a local model can follow it.
    steering: "Steering | None" = None


@dataclass(frozen=True)
class Choice:
    """A conversation whose reply starts with `opening` and must go on with one of `options`."""

    messages: Sequence[Message]
    opening: str
    options: Sequence[str]


class Reader(Protocol):
    """A model whose weights are open."""

    def likelihoods(self, replies: Sequence[tuple[str, str]]) -> list[float]:
        """For each question and answer, the mean log-probability of the answer's tokens."""


class LanguageModel(Protocol):
    def sample(self, prompts: Sequence[Prompt], sampling: Sampling) -> Iterator[tuple[int, str]]:
        """Yield each prompt's index and its reply, stripped, as soon as that reply is finished.

        A prompt to which an API gave no usable reply is left out.
        """

    def rank(self, choices: Sequence[Choice]) -> Iterator[tuple[int, list[str]]]:
        """Yield each choice's index and its options, the likeliest first."""
