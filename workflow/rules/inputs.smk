# What rules read and are given, where that depends on the job.
import json

from modelshield.ownership.names import module_of
from modelshield.plan import attacked


def kit_inputs(source, wildcards):
    """The files that a ledger's scheme needs. Under a jailbreak, the victim's key is the same."""
    needs = scheme_for(source).needs
    run = f"{wildcards.dataset}/{wildcards.repeat}"
    return {
        "key": f"results/keys/{run}/{source.partition('+')[0]}.key" if needs else [],
        "sample": f"results/corpora/{run}/{LEGITIMATE}.jsonl" if "sample" in needs else [],
    }


def corpus_to_attack(wildcards):
    earlier = plan.earlier(f"{wildcards.scheme}+{wildcards.attack}")
    return f"results/corpora/{{dataset}}/{{repeat}}/{earlier}.jsonl"


def paraphrases(remote):
    return attacks_where(lambda a: isinstance(a, Paraphrase) and is_url(a.model) == remote)


def paraphrased_tokens(wildcards, input):
    rows = len(Path(input.corpus).read_bytes().splitlines())
    return rows * plan.attacks[wildcards.attack].sampling.max_new_tokens


def student_to_continue(wildcards):
    if not isinstance(plan.attack_of(wildcards.corpus), CleanFinetune):
        return []
    earlier = plan.earlier(wildcards.corpus)
    return f"results/students/{{dataset}}/{{repeat}}/{{student}}/{earlier}/weights"


def loot(wildcards):
    """What a thief was served, and what it made of that. Others have neither."""
    thief = THIEVES.get("{dataset}/{repeat}/{student}/{corpus}@{epoch}".format(**wildcards))
    if thief is None:
        return {"served": [], "stolen": []}
    return {
        "served": f"results/corpora/{thief.ledger_key}.jsonl",
        "stolen": f"results/corpora/{thief.dataset}/{thief.repeat}/{thief.stolen_corpus}.jsonl",
    }


def base_answers(wildcards):
    if wildcards.corpus == BASE:
        return []
    return f"results/answers/{{dataset}}/{{repeat}}/{{student}}/{BASE}@0.jsonl"


def probe_orders(wildcards):
    """Probes are counted for the thief that made no attack, at the end of its training."""
    finished = int(wildcards.epoch) == plan.students[wildcards.student].epochs
    return experiment.calibration.orders * (finished and wildcards.corpus in plan.schemes)


def detector_inputs(wildcards):
    needs_tokenizer = "logits" in scheme_for(wildcards.scheme).needs
    victim = fetched(experiment.victim.model) if needs_tokenizer else []
    source = attacked(wildcards.scheme.partition("+")[0], plan.jailbreak_in(wildcards.corpus))
    ledger = f"results/ledgers/{wildcards.dataset}/{wildcards.repeat}/{source}.jsonl"
    return kit_inputs(wildcards.scheme, wildcards) | {"victim": victim, "ledger": ledger}


def host_models(wildcards):
    return [fetched(model) for model in HOSTS[wildcards.host].models]


def trial_tokens(wildcards, input):
    attacks = HOSTS[wildcards.host].attacks
    return TOKENS_PER_TRIAL * (1 + sum(len(attack.strengths) for attack in attacks))


def trial_params():
    def code_of(wildcards):
        attacks = [module_of("attacks", attack.name) for attack in HOSTS[wildcards.host].attacks]
        mark = module_of("marks", wildcards.mark)
        return code_digest("modelshield.steps.ownership_trials", mark, *attacks)

    return {
        # Without the other marks, so that adding one leaves these jobs as they were.
        "trials": lambda w: HOSTS[w.host].model_dump_json(exclude={"marks"}),
        "alpha": experiment.detection.alpha,
        "models": lambda w: json.dumps(host_models(w)),
        # One for all marks, so that they meet the same host and the same test data.
        "stream": lambda w: stream([w.host]),
        "code": code_of,
    }
