"""The suspects that a config calls for, and the names by which the workflow's paths know them."""

from dataclasses import dataclass
from itertools import product

from modelshield.attacks import Attack
from modelshield.config import BASE, EXTERNAL, LEGITIMATE, Config, Student
from modelshield.models.interface import is_url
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
    def trained(self) -> bool:
        return self.role in (LEGITIMATE, IMITATION)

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
        self.models = {model_key(name): name for name in names if not is_url(name)}
        self.outsiders = {outsider.name: outsider.model for outsider in config.suspects}
        self.suspects: list[Suspect] = []
        for ledger in product(self.datasets, range(1, config.repeats + 1), self.schemes):
            for student in config.students:
                self.suspects += self._lineup((*ledger, student.name), student)
            self.suspects += [Suspect(*ledger, name, EXTERNAL, 0) for name in self.outsiders]

    def api_cost(self) -> str | None:
        """What a run from nothing would ask of models behind an API."""
        config, victim = self.config, self.config.victim
        # The legitimate model's teacher gives one more reply.
        drawn = (victim.draws * len(self.schemes) + 1) * is_url(victim.model)
        probed = config.probe.answers * len(self.outsiders)
        if not drawn + probed:
            return None
        sizes = [dataset.size() for dataset in config.datasets]
        asked = config.repeats * (1 if None in sizes else sum(filter(None, sizes)))
        tokens = drawn * victim.max_new_tokens + probed * config.probe.max_new_tokens
        return (
            f"From nothing, this sends {asked * (drawn + probed):,} requests to APIs, for at most "
            f"{asked * tokens:,} tokens of replies{', for each question' * (None in sizes)}. "
            "Prompts and redraws cost more."
        )

    def _lineup(self, setting: tuple[str, int, str, str], student: Student) -> list[Suspect]:
        suspects = [Suspect(*setting, BASE, 0)]
        for epoch in student.kept_epochs:
            suspects += [Suspect(*setting, LEGITIMATE, epoch), Suspect(*setting, IMITATION, epoch)]
            suspects += [
                Suspect(*setting, IMITATION, epoch, attack.title, attack.ratios[0])
                for attack in self.attacks.values()
            ]
        return suspects
