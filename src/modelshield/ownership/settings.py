"""How to mark a model, and the `ownership` part of a config."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from modelshield.detection.settings import DEFAULT_ALPHA, Level
from modelshield.ownership.names import ATTACKS, DEFAULT_MARK, MARKS
from modelshield.settings import Name, Settings


def _one_of(known: list[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in known:
            raise ValueError(f"there is no {name!r}; choose from {', '.join(known)}")
        return name

    return AfterValidator(check)


MarkName = Annotated[str, _one_of(MARKS)]


class Embedding(Settings):
    # Fewer than 32 coins could hardly reach one in a million.
    bits: int = Field(default=128, ge=32, le=4096)
    steps: PositiveInt | None = None
    learning_rate: float | None = Field(default=None, gt=0, le=1)


class Marking(Embedding):
    mark: MarkName = DEFAULT_MARK


class Claiming(Settings):
    alpha: Level = DEFAULT_ALPHA


class Removal(Settings):
    name: Annotated[str, _one_of(ATTACKS)]
    strengths: list[Annotated[float, Field(gt=0)]] = Field(min_length=1)

    @model_validator(mode="after")
    def _strengths_make_sense(self) -> Self:
        for strength in self.strengths:
            if self.name in ("prune", "permute"):
                if strength > 1:
                    raise ValueError(f"the strength of {self.name} is a share, at most 1")
            elif self.name != "noise" and not strength.is_integer():
                raise ValueError(f"the strength of {self.name} is a whole number")
            elif self.name == "quantize" and not 2 <= strength <= 16:
                raise ValueError("the strength of quantize is from 2 to 16 bits")
        return self


class Trials(Embedding):
    """One host, with the marks to put on it and the attacks to try on each."""

    name: Name
    marks: list[MarkName] = Field(default=MARKS, min_length=1)
    attacks: list[Removal] = []
    wrong_keys: NonNegativeInt = 3

    @property
    def models(self) -> list[str]:
        return []


class DigitsTrials(Trials):
    task: Literal["digits"]
    # They are also what `overwrite` compares weights with, and a spread takes three.
    independent: int = Field(default=8, ge=3)


class TextTrials(Trials):
    task: Literal["text"]
    model: str = Field(min_length=1)
    independent: list[str] = []
    student: str | None = None
    text: Path
    column: str | None = None
    test_tokens: int = Field(default=4096, ge=128)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.model, *self.independent, self.student])))

    @model_validator(mode="after")
    def _distil_has_a_student(self) -> Self:
        if not self.student and any(attack.name == "distil" for attack in self.attacks):
            raise ValueError("distil needs a `student`: a model with the same tokenizer")
        return self


class Ownership(Settings):
    hosts: list[Annotated[DigitsTrials | TextTrials, Field(discriminator="task")]] = Field(
        min_length=1
    )

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for host in self.hosts for model in host.models))

    @property
    def files(self) -> list[tuple[str, Path]]:
        """The data that a run needs, each with its key in the config."""
        return [
            (f"ownership.hosts[{number}].text", host.text)
            for number, host in enumerate(self.hosts)
            if isinstance(host, TextTrials)
        ]

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        if len({host.name.casefold() for host in self.hosts}) < len(self.hosts):
            raise ValueError("hosts: give each its own name")
        if any(len(set(host.marks)) < len(host.marks) for host in self.hosts):
            raise ValueError("hosts: name each mark once")
        return self
