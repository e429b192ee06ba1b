"""The suspects that a config calls for, and the names by which the workflow's paths know them."""

from dataclasses import dataclass
from itertools import product
from math import ceil, prod

from modelshield.attacks import Attack, attack_key
from modelshield.attacks.dilution import CleanFinetune, Mix
from modelshield.attacks.jailbreak import Jailbreak
from modelshield.attacks.paraphrase import Paraphrase
from modelshield.config import BASE, EXTERNAL, LEGITIMATE, Config, Student
from modelshield.models.interface import is_url
from modelshield.models.tuning.settings import Training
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
    # The keys of a jailbreak that begins its chain, and of the last attack on the stolen text.
    asked_with: str | None = None
    disguised_by: str | None = None

    @property
    def corpus(self) -> str:
        """What the student was trained on."""
        if self.role != IMITATION:
            return self.role
        return attacked(self.scheme, attack_key(self.attack, self.ratio) if self.ratio else None)

    @property
    def stolen_corpus(self) -> str:
        """The form in which a thief trained on the served replies."""
        return attacked(self.scheme, self.disguised_by)

    @property
    def trained(self) -> bool:
        return self.role in (LEGITIMATE, IMITATION)

    @property
    def ledger_key(self) -> str:
        return f"{self.dataset}/{self.repeat}/{attacked(self.scheme, self.asked_with)}"

    @property
    def student_key(self) -> str:
        return f"{self.dataset}/{self.repeat}/{self.student}/{self.corpus}"

    @property
    def answers_key(self) -> str:
        return f"{self.student_key}@{self.epoch}"

    @property
    def key(self) -> str:
        return f"{self.ledger_key}/{self.student}/{self.corpus}@{self.epoch}"


def attacked(scheme: str, attack: str | None) -> str:
    """The name of a ledger or a corpus, from a scheme's title and an attack's key."""
    return f"{scheme}+{attack}" if attack else scheme


def model_key(model: str) -> str:
    """A name for a model that is safe in a path, and differs between any two models."""
    last = "".join(c for c in model.rstrip("/").rpartition("/")[2] if c.isascii() and c.isalnum())
    return f"{last[:40]}-{digest(model)[:8]}"


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.datasets = {dataset.name: dataset for dataset in config.datasets}
        self.schemes = {scheme.title: scheme for scheme in config.schemes}
        # With those that get a ledger for Table I, and no students.
        self.ledger_schemes = config.evaluation.extra_schemes(config.schemes) | self.schemes
        self.students = {student.name: student for student in config.students}
        self.attacks = {link.key: link for link in config.links}
        names = [config.victim.model, *(student.model for student in config.students)]
        names += [link.model for link in self.attacks.values() if isinstance(link, Paraphrase)]
        names += config.evaluation.models
        names += config.ownership.models if config.ownership else []
        if config.detection.tokenizer:
            names.append(config.detection.tokenizer)
        self.models = {model_key(name): name for name in names if not is_url(name)}
        self.outsiders = {outsider.name: outsider.model for outsider in config.suspects}
        self.suspects: list[Suspect] = []
        for ledger in product(self.datasets, range(1, config.repeats + 1), self.schemes):
            for student in config.students:
                self.suspects += self._lineup((*ledger, student.name), student)
            self.suspects += [Suspect(*ledger, name, EXTERNAL, 0) for name in self.outsiders]

    def attack_of(self, corpus: str) -> Attack | None:
        """The last attack in the making of a ledger or a corpus."""
        return self.attacks.get(corpus.partition("+")[2])

    def jailbreak_in(self, corpus: str) -> str | None:
        attack = self.attack_of(corpus)
        return _jailbreak(attack) if attack else None

    def earlier(self, corpus: str) -> str:
        """The corpus that this one's last attack was given."""
        scheme, _, key = corpus.partition("+")
        after = self.attacks[key].after
        return attacked(scheme, after.key if after else None)

    def training(self, student: str, corpus: str) -> Training:
        """What the last job that trains a student on this corpus does."""
        training, attack = self.students[student].training, self.attack_of(corpus)
        if isinstance(attack, CleanFinetune):
            return training.model_copy(update={"epochs": attack.epochs, "save_epochs": []})
        return training

    def api_cost(self) -> str | None:
        """What a run from nothing would ask of models behind an API."""
        config, victim = self.config, self.config.victim
        links = self.attacks.values()
        jailbreaks = sum(isinstance(link, Jailbreak) for link in links)
        audited = len(self.schemes) * (1 + jailbreaks)
        # The legitimate model's teacher, and Table I.
        without_twins = 1 + len(self.ledger_schemes) - len(self.schemes)
        # Replies for each question, and their length.
        replies = [
            (
                (victim.draws * audited + without_twins) * is_url(victim.model),
                victim.max_new_tokens,
            ),
            (config.probe.answers * len(self.outsiders), config.probe.max_new_tokens),
            *(
                (len(self.schemes) * _growth(link), link.sampling.max_new_tokens)
                for link in links
                if isinstance(link, Paraphrase) and is_url(link.model)
            ),
        ]
        requests = sum(count for count, _ in replies)
        if not (requests and config.datasets):
            return None
        sizes = [dataset.size() for dataset in config.datasets]
        asked = config.repeats * (1 if None in sizes else sum(filter(None, sizes)))
        tokens = sum(count * length for count, length in replies)
        return (
            f"From nothing, this sends {asked * requests:,} requests to APIs, for at most "
            f"{asked * tokens:,} tokens of replies{', for each question' * (None in sizes)}. "
            "Prompts and redraws cost more."
        )

    def _lineup(self, setting: tuple[str, int, str, str], student: Student) -> list[Suspect]:
        suspects = [Suspect(*setting, BASE, 0)]
        for epoch in student.kept_epochs:
            suspects += [Suspect(*setting, LEGITIMATE, epoch), Suspect(*setting, IMITATION, epoch)]
            suspects += [
                _thief(setting, epoch, attack)
                for listed in self.config.attacks
                for attack in listed.at_each_ratio()
                if epoch == student.epochs
                or (student.sweep_attacks and not isinstance(attack, CleanFinetune))
            ]
        return suspects


def _jailbreak(attack: Attack) -> str | None:
    first = attack.chain[0]
    return first.key if isinstance(first, Jailbreak) else None


def _growth(attack: Attack) -> int:
    """The most rows that a chain makes of each stolen one."""
    return ceil(prod(1 / link.ratios[0] for link in attack.chain if isinstance(link, Mix)))


def _thief(setting: tuple[str, int, str, str], epoch: int, attack: Attack) -> Suspect:
    on_text = attack.after if isinstance(attack, CleanFinetune) else attack
    return Suspect(
        *(*setting, IMITATION, epoch, attack.title, attack.ratios[0]),
        asked_with=_jailbreak(attack),
        disguised_by=on_text.key if on_text else None,
    )
