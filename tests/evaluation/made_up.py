"""A study's results without its models: its texts and p-values are made up."""

import math
from random import Random

import builders

from modelshield.config import load_config
from modelshield.detection.findings import ChosenThreshold, Finding, Scores
from modelshield.detection.paper import Contrast, rapid_test
from modelshield.evaluation.findings import Likeness, Quality
from modelshield.evaluation.reference import DATA_SET
from modelshield.evaluation.subjects import bertscore_thieves, ledger_keys
from modelshield.models.tuning.settings import TrainingRecord
from modelshield.plan import Plan
from modelshield.records import jsonl
from modelshield.steps import score, threshold
from modelshield.steps.fetch_model import Fetched

PLAIN = {
    "datasets": [{"name": "open", "file": "questions.txt"}],
    "victim": {"model": "victim"},
    "schemes": [{"name": "self-watermark"}],
    "students": [{"name": "small", "model": "small"}],
}


def strength(suspect):
    """From 0 for an innocent to 1 for a thief that trained for three epochs on all it stole."""
    if suspect.role != "imitation":
        return 0
    ratio = suspect.ratio or 0
    return (ratio if suspect.attack in ("subset", "mix") else 1 - ratio) * suspect.epoch / 3


def write_study(results, rows=30, **changes):
    """A thief's log10 p is -50 times its strength times its repeat. Its ROUGE rises with both."""
    plan = Plan(load_config(PLAIN | changes))
    random = Random(0)
    ledgers = {key: _write_ledger(results, key, rows, plan) for key in ledger_keys(plan)}
    for key, name in plan.models.items():
        jsonl.write(results / f"models/{key}.json", [Fetched(name, name, "0123abc")])
    for suspect in plan.suspects:
        _write_suspect(results, suspect, ledgers[suspect.ledger_key], random.randrange(10**6))
    for thief in bertscore_thieves(plan):
        points = [
            Likeness(role, random.gauss(mid, 0.05), random.gauss(mid, 0.05), random.random() * top)
            for role, mid, top in [("base", 0.65, 0.05), ("imitation", 0.8, 0.2)] * rows
        ]
        jsonl.write(results / f"bertscores/{thief.answers_key}.jsonl", points)
    return plan.config


def _write_ledger(results, key, count, plan):
    dataset, repeat, source = key.split("/")
    rows = builders.ledger(count)
    for number, row in enumerate(rows):
        for draw in row.draws:
            has_words = source.startswith(("self-watermark", "instruction"))
            draw.words = list(dict.fromkeys(draw.answer.split()))[: (1 + number % 5) * has_words]
    ledger = results / f"ledgers/{key}.jsonl"
    jsonl.write(ledger, rows)
    jsonl.write(results / f"questions/{dataset}.jsonl", builders.stranger(rows))
    quality = Quality(DATA_SET, count, 0.3 + int(repeat) / 100, 0.1, 10.0 * int(repeat))
    jsonl.write(results / f"quality/ledgers/{key}.json", [quality])
    threshold.run(ledger, plan.config.detection.threshold, results / f"thresholds/{key}.json")
    return rows


def _write_suspect(results, suspect, rows, seed):
    share, repeat = strength(suspect), suspect.repeat
    answers = results / f"answers/{suspect.answers_key}.jsonl"
    jsonl.write(answers, builders.forgetful(rows, share / 2 + suspect.trained / 10, seed))
    questions = results / f"questions/{suspect.dataset}.jsonl"
    scored = results / f"scores/{suspect.key}.json"
    score.run(
        results / f"ledgers/{suspect.ledger_key}.jsonl", answers, questions, questions, scored
    )
    scores = jsonl.read_one(scored, Scores).by_word_set.get("WM")
    level = jsonl.read_one(results / f"thresholds/{suspect.ledger_key}.json", ChosenThreshold).value
    log10_p = -50 * share * repeat
    contrast = Contrast(0.5, -2 - 10 * share, True) if scores and suspect.trained else None
    finding = Finding(
        verdict="imitation" if log10_p < math.log10(1e-6) else "no evidence",
        log10_p=log10_p,
        rows=len(rows),
        by_probes=[(len(rows) // part, log10_p / part) for part in (8, 4, 2, 1)],
        rapid=rapid_test(scores, level) if scores else None,
        ks_base=contrast,
        ks_legitimate=contrast if share else None,
    )
    jsonl.write(results / f"tests/{suspect.key}.json", [finding])
    rouge = 0.1 + suspect.trained / 20 + share / 10 + repeat / 100
    quality = Quality(DATA_SET, len(rows), rouge, rouge / 5, survival=share or None)
    jsonl.write(results / f"quality/answers/{suspect.answers_key}.json", [quality])
    record = TrainingRecord(
        **dict.fromkeys(TrainingRecord.__struct_fields__, 0)
        | {"device": "cpu", "precision": "bf16"}
    )
    jsonl.write(results / f"students/{suspect.student_key}/training.json", [record])
