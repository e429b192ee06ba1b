import os
import re
from contextlib import contextmanager
from pathlib import Path

from modelshield.attacks.dilution import CleanFinetune
from modelshield.attacks.jailbreak import Jailbreak
from modelshield.attacks.paraphrase import Paraphrase
from modelshield.config import BASE, EXTERNAL, LEGITIMATE, load_config
from modelshield.errors import InputError
from modelshield.fingerprints import code_digest, folder_digest
from modelshield.models.interface import is_url
from modelshield.plan import Plan, model_key
from modelshield.schemes.none import Unmarked


@contextmanager
def plain_errors():
    try:
        yield
    except InputError as error:
        raise WorkflowError(str(error)) from None


with plain_errors():
    experiment = load_config(config)
    plan = Plan(experiment)
    if workflow.is_main_process and (cost := plan.api_cost()):
        logger.warning(cost)

# Limits hold for one job, so jobs that use an API take turns.
workflow.register_resource("api", 1)
# Not a param: raising a cap must not repeat finished work.
os.environ.update(MODELSHIELD_API_LIMITS=experiment.api.model_dump_json())

NAME = r"[A-Za-z0-9][A-Za-z0-9._-]*"
STATE = "results/.state"
# Files of one `Section` each, which stages add for the report to show.
SECTIONS = []


def attacks_where(holds):
    """A pattern for the keys of some attacks, so that each kind finds its own rule."""
    keys = [re.escape(key) for key, attack in plan.attacks.items() if holds(attack)]
    return f"(?:{'|'.join(keys) or '(?!)'})"


# A jailbreak is made on the victim, so it has a ledger of its own.
LEDGER = rf"{NAME}(\+{attacks_where(lambda attack: isinstance(attack, Jailbreak))})?"


wildcard_constraints:
    dataset=NAME,
    repeat=r"\d+",
    source=LEDGER,
    scheme=LEDGER,
    student=NAME,
    attack=NAME,
    corpus=rf"{NAME}(\+{NAME})?",
    epoch=r"\d+",
    model=r"[A-Za-z0-9-]+",


def step(name, *arguments):
    """The command of a step. What it prints goes to the terminal and to the rule's log."""
    return (
        f"MODELSHIELD_JOB={{log:q}} python -m modelshield.steps {name} {' '.join(arguments)}"
        " 2>&1 | tee {log:q} >&2"
    )


def code(name, *plugins):
    """Snakemake does not see edits to imported code, so each rule has this as a param."""
    return code_digest(f"modelshield.steps.{name}", *(type(p).__module__ for p in plugins))


def stream(wildcards):
    """Every ledger, repeat and control has random streams of its own."""
    return Path(f"seed{experiment.seed}", *wildcards).as_posix()


def fetched(model):
    return f"results/models/{model_key(model)}.json"


def local_revision(wildcards):
    folder = Path(plan.models[wildcards.model])
    return folder_digest(folder) if folder.is_dir() else None


def existing(*files):
    """A dry run needs no data. A real one checks for it when it starts."""
    return [file for file in files if file and file.is_file()]


def victim_for(source):
    """The legitimate model's teacher and Table I's ledgers are never audited, and need no twins."""
    draws = experiment.victim.draws if source.partition("+")[0] in plan.schemes else 1
    return experiment.victim.model_copy(update={"draws": draws})


def scheme_for(source):
    return Unmarked() if source == LEGITIMATE else plan.ledger_schemes[source.partition("+")[0]]


def jailbreak_json(wildcards):
    attack = plan.attack_of(wildcards.source)
    return attack.model_dump_json() if attack else ""


def weights_output(path):
    return directory(path) if experiment.keep_weights else temp(directory(path))


def suspect_model(wildcards):
    if wildcards.corpus == BASE:
        return fetched(plan.students[wildcards.student].model)
    return "results/students/{dataset}/{repeat}/{student}/{corpus}/weights"


def saved_epoch(wildcards):
    """A student that was trained further is known by its first training's length."""
    attack = plan.attack_of(wildcards.corpus)
    return attack.epochs if isinstance(attack, CleanFinetune) else wildcards.epoch


def tokenizer_record():
    return [fetched(experiment.detection.tokenizer)] if experiment.detection.tokenizer else []


def control_scores(role):
    """The scores that the paper's KS test sets a suspect's against. No model is its own control."""

    def scores(wildcards):
        if wildcards.corpus in (BASE, EXTERNAL, role):
            return []
        epoch = 0 if role == BASE else wildcards.epoch
        return f"results/scores/{{dataset}}/{{repeat}}/{{scheme}}/{{student}}/{role}@{epoch}.json"

    return scores


def config_json(wildcards):
    """A function, since Snakemake would take braces in a plain string for wildcards."""
    return experiment.model_dump_json()
