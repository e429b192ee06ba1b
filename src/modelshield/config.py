"""An experiment's settings, checked as a whole before any job starts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, SerializeAsAny, ValidationError, field_validator, model_validator

from modelshield.attacks import Attack
from modelshield.calibration.settings import Calibration
from modelshield.comparison.settings import Comparison
from modelshield.deployment import Container
from modelshield.detection.settings import Detection
from modelshield.errors import InputError
from modelshield.evaluation.settings import Evaluation
from modelshield.marking import Victim
from modelshield.models.api.endpoint import url_fault
from modelshield.models.interface import ApiLimits, is_url
from modelshield.models.tuning.settings import Training
from modelshield.ownership.settings import Ownership
from modelshield.probing import Probe
from modelshield.records.datasets import Dataset
from modelshield.schemes import Scheme
from modelshield.settings import Name, Settings, explain

# Names in paths for what a student was trained on, when it is no scheme's ledger.
BASE = "base"
LEGITIMATE = "legitimate"
EXTERNAL = "external"


class Student(Training):
    name: Name
    model: str = Field(min_length=1)
    # Whether attacked thieves are judged at `save_epochs` too.
    sweep_attacks: bool = True

    @property
    def training(self) -> Training:
        return Training(**self.model_dump(include=set(Training.model_fields)))


class Outsider(Settings):
    """A suspect that the workflow did not train, and can only question through its API."""

    name: Name
    model: str

    @field_validator("model")
    @classmethod
    def _is_an_api(cls, model: str) -> str:
        if not is_url(model):
            raise ValueError("give a URL; for a local model, use `modelshield verify`")
        if fault := url_fault(model):
            raise ValueError(fault)
        return model


class Config(Settings):
    seed: int = 0
    repeats: int = Field(default=1, ge=1, le=1000)
    datasets: list[Dataset]
    victim: Victim
    schemes: list[SerializeAsAny[Scheme]] = Field(min_length=1)
    students: list[Student] = Field(min_length=1)
    attacks: list[SerializeAsAny[Attack]] = []
    suspects: list[Outsider] = []
    api: ApiLimits = ApiLimits()
    probe: Probe = Probe()
    detection: Detection = Detection()
    evaluation: Evaluation = Evaluation()
    calibration: Calibration | None = None
    comparison: Comparison = Comparison()
    ownership: Ownership | None = None
    keep_weights: bool = True
    container: Container = Container()

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        _refuse_repeats("datasets", (dataset.name for dataset in self.datasets))
        students = [student.name for student in self.students]
        _refuse_repeats("students", students)
        _refuse_repeats("suspects", students + [suspect.name for suspect in self.suspects])
        taken = [BASE, LEGITIMATE, EXTERNAL, *self.evaluation.extra_schemes(self.schemes)]
        _refuse_repeats("schemes", taken + [scheme.title for scheme in self.schemes])
        _refuse_repeats(
            "attacks",
            (f"{attack.title} at {ratio}" for attack in self.attacks for ratio in attack.ratios),
        )
        links = {link.key: link for link in self.links}
        for link in self.links:
            if link != links[link.key]:
                raise ValueError(f"attacks: two unlike attacks are {link.key!r}; give one a label")
        return self

    @model_validator(mode="after")
    def _victim_can_carry_the_marks(self) -> Self:
        for number, scheme in enumerate(self.schemes):
            if fault := scheme.victim_fault(self.victim.model, self.victim):
                raise ValueError(f"schemes[{number}]: {fault}")
        return self

    @model_validator(mode="after")
    def _has_an_experiment(self) -> Self:
        if not (self.datasets or self.ownership):
            raise ValueError("datasets: give at least one, unless the config has `ownership`")
        return self

    @property
    def links(self) -> list[Attack]:
        """Every attack that makes a corpus, at one ratio, with the earlier ones of its chain."""
        listed = [*self.attacks, *self.comparison.text_attacks]
        return [link for attack in listed for one in attack.at_each_ratio() for link in one.chain]

    def check_files(self) -> None:
        """Kept apart from loading, since a dry run needs no data."""
        files: list[tuple[str, Path | None]] = [
            *((f"datasets[{n}].file", dataset.file) for n, dataset in enumerate(self.datasets)),
            *((f"attacks: {link.title}", file) for link in self.links for file in link.files),
            *(self.ownership.files if self.ownership else []),
            *(("detection.threshold.human_texts", f) for f in self.detection.threshold.files),
        ]
        for key, file in files:
            if file and not file.is_file():
                raise InputError(f"config: {key}: there is no file {file}")


def load_config(raw: Mapping[str, Any]) -> Config:
    # A key with nothing after it, as when its list is commented out, means the default.
    given = {key: value for key, value in raw.items() if value is not None}
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        raise InputError(f"config: {explain(error)}") from None


def _refuse_repeats(key: str, names: Iterable[str]) -> None:
    # Folded, since some file systems do not tell letter cases apart.
    for name, count in Counter(map(str.casefold, names)).items():
        if count > 1:
            raise ValueError(
                f"{key}: {name!r} is taken; remove one, or give it another name or label"
            )
