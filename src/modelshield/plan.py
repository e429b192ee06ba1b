"""The suspects that a config calls for, and the names by which the workflow's paths know them."""

from dataclasses import dataclass
from itertools import product

from modelshield.attacks import Attack
from modelshield.config import BASE, LEGITIMATE, Config, Student
from modelshield.streams import digest

IMITATION = "imitation"


@dataclass(frozen=True)
class Suspect:
    """One model, judged against one ledger."""

    dataset: str
    repeat: int
    scheme: str
    student: str
    role: str
    epoch: int
    attack: str = "none"
    ratio: float | None = None

    @property
    def corpus(self) -> str:
        """What the student was trained on."""
        if self.role != IMITATION:
            return self.role
        if self.ratio is None:
            return self.scheme
        return f"{self.scheme}+{attack_key(self.attack, self.ratio)}"

    @property
    def ledger_key(self) -> str:
        return f"{self.dataset}/{self.repeat}/{self.scheme}"

    @property
    def student_key(self) -> str:
        return f"{self.dataset}/{self.repeat}/{self.student}/{self.corpus}"

    @property
    def answers_key(self) -> str:
        return f"{self.student_key}@{self.epoch}"

    @property
    def key(self) -> str:
        return f"{self.ledger_key}/{self.student}/{self.corpus}@{self.epoch}"


def attack_key(title: str, ratio: float) -> str:
    return f"{title}-{ratio!r}"


def model_key(model: str) -> str:
    """A name for a model that is safe in a path, and differs between any two models."""
    last = "".join(c for c in model.rstrip("/").rpartition("/")[2] if c.isascii() and c.isalnum())
    return f"{last[:40]}-{digest(model)[:8]}"


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.datasets = {dataset.name: dataset for dataset in config.datasets}
        self.schemes = {scheme.title: scheme for scheme in config.schemes}
        self.students = {student.name: student for student in config.students}
        # Each with one ratio, so that adding a ratio leaves the others' jobs as they were.
        self.attacks: dict[str, Attack] = {
            attack_key(attack.title, ratio): attack.model_copy(update={"ratios": [ratio]})
            for attack in config.attacks
            for ratio in attack.ratios
        }
        names = [config.victim.model, *(student.model for student in config.students)]
        if config.detection.tokenizer:
            names.append(config.detection.tokenizer)
        self.models = {model_key(name): name for name in names}
        self.suspects = [
            suspect
            for dataset, repeat, scheme, student in product(
                self.datasets, range(1, config.repeats + 1), self.schemes, config.students
            )
            for suspect in self._lineup((dataset, repeat, scheme, student.name), student)
        ]

    def _lineup(self, setting: tuple[str, int, str, str], student: Student) -> list[Suspect]:
        suspects = [Suspect(*setting, BASE, 0)]
        for epoch in student.kept_epochs:
            suspects += [Suspect(*setting, LEGITIMATE, epoch), Suspect(*setting, IMITATION, epoch)]
            suspects += [
                Suspect(*setting, IMITATION, epoch, attack.title, attack.ratios[0])
                for attack in self.attacks.values()
            ]
        return suspects
