"""Which ledgers and thieves an experiment measures beyond its verdicts."""

from itertools import product

from modelshield.config import LEGITIMATE
from modelshield.plan import IMITATION, Plan, Suspect
from modelshield.schemes.self_watermark import SelfWatermark


def ledger_keys(plan: Plan) -> list[str]:
    """Every ledger: the unmarked ones, those with suspects, and those of Table I alone."""
    repeats = list(product(plan.datasets, range(1, plan.config.repeats + 1)))
    extra = [title for title in plan.ledger_schemes if title not in plan.schemes]
    return [
        *(f"{dataset}/{repeat}/{LEGITIMATE}" for dataset, repeat in repeats),
        *dict.fromkeys(suspect.ledger_key for suspect in plan.suspects),
        *(f"{dataset}/{repeat}/{title}" for dataset, repeat in repeats for title in extra),
    ]


def bertscore_thieves(plan: Plan) -> list[Suspect]:
    """Figure 11 shows the first repeat's unattacked thieves of the paper's watermark."""
    return [
        suspect
        for suspect in plan.suspects
        if plan.config.evaluation.bertscore_model
        and (suspect.role, suspect.repeat, suspect.ratio) == (IMITATION, 1, None)
        and suspect.epoch == plan.students[suspect.student].epochs
        and isinstance(plan.schemes[suspect.scheme], SelfWatermark)
    ]
