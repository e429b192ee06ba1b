"""The corpora that each scheme's own test is put to, besides the suspects' answers."""

from dataclasses import dataclass
from itertools import product

from modelshield.config import LEGITIMATE
from modelshield.plan import Plan, attacked

SERVED, UNMARKED = "as served", "unmarked"


@dataclass(frozen=True)
class Corpus:
    dataset: str
    repeat: int
    scheme: str
    # Its file's stem under `corpora`, and what a reader calls it.
    stem: str
    name: str

    @property
    def key(self) -> str:
        return f"{self.dataset}/{self.repeat}/{self.scheme}/{self.stem}"


def corpora(plan: Plan) -> list[Corpus]:
    """The served text as it is, as thieves trained on it and after the text attacks."""
    keys = [suspect.disguised_by for suspect in plan.suspects if suspect.disguised_by]
    keys += [
        a.key for listed in plan.config.comparison.text_attacks for a in listed.at_each_ratio()
    ]
    attacks = {key: plan.attacks[key] for key in keys}
    names = {key: f"{attack.title} {attack.ratios[0]:g}" for key, attack in attacks.items()}
    tested = [title for title, scheme in plan.schemes.items() if scheme.has_detector]
    repeats = range(1, plan.config.repeats + 1)
    return [
        Corpus(dataset, repeat, scheme, stem, name)
        for dataset, repeat, scheme in product(plan.datasets, repeats, tested)
        for stem, name in [
            (scheme, SERVED),
            *((attacked(scheme, key), name) for key, name in names.items()),
            (LEGITIMATE, UNMARKED),
        ]
    ]
