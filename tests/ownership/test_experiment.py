import json
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pydantic import validate_call
from workflows import job_counts, snakemake

from modelshield.config import load_config
from modelshield.errors import InputError
from modelshield.ownership.names import ATTACKS, MARKS
from modelshield.ownership.settings import TextTrials
from modelshield.records import jsonl
from modelshield.report.section import Section
from modelshield.scaffold import init
from modelshield.steps import fetch_model, ownership_report, ownership_trials

CONFIGS = Path(__file__).parents[2] / "config"


def config(**ownership):
    files = [yaml.safe_load((CONFIGS / f"{n}.yaml").read_text()) for n in ("config", "ownership")]
    return load_config(files[0] | files[1] | ({"ownership": ownership} if ownership else {}))


def test_the_recipe_sets_every_mark_against_every_attack():
    hosts = config().ownership.hosts
    assert sorted(hosts[0].marks) == MARKS
    assert [sorted(attack.name for attack in host.attacks) for host in hosts] == [ATTACKS] * 2


def test_the_recipe_is_one_job_for_each_host_and_mark(tmp_path):
    init(tmp_path)
    jobs = job_counts(snakemake(tmp_path, "--dry-run", "--configfile", "config/ownership.yaml"))
    assert (jobs["own_classifier"], jobs["own_language_model"]) == (6, 3)
    assert not {"query_victim", "finetune"} & set(jobs)


@pytest.mark.parametrize(
    ("attack", "cause"),
    [
        ({"name": "prunes", "strengths": [0.5]}, "there is no 'prunes'"),
        ({"name": "prune", "strengths": [50]}, "a share, at most 1"),
        ({"name": "quantize", "strengths": [1]}, "from 2 to 16 bits"),
        ({"name": "finetune", "strengths": [0.5]}, "a whole number"),
        ({"name": "distil", "strengths": [5]}, "needs a `student`"),
    ],
)
def test_a_wrong_attack_is_refused_before_any_job(attack, cause):
    host = {"name": "h", "task": "text", "model": "m", "text": "t.txt", "attacks": [attack]}
    with pytest.raises(InputError, match=cause):
        config(hosts=[host])


def test_a_language_model_goes_through_every_attack_to_the_report(small_model, questions, tmp_path):
    models = [str(small_model()), str(small_model(seed=1))]
    records = [tmp_path / f"{n}.json" for n in range(2)]
    for model, record in zip(models, records, strict=True):
        fetch_model.run(model, record)
    strengths = {"prune": 0.1, "noise": 0.1, "permute": 1, "quantize": 8, "overwrite": 8}
    trials = TextTrials(
        name="small",
        task="text",
        model=models[0],
        text=questions,
        bits=64,
        independent=models[1:],
        student=models[1],
        wrong_keys=1,
        test_tokens=256,
        attacks=[{"name": name, "strengths": [strengths.get(name, 2)]} for name in ATTACKS],
    )
    rows, table, section = (tmp_path / name for name in ("rows", "table", "section"))
    # Through validation, as the command line of a step goes.
    paths = [json.dumps(list(map(str, files))) for files in (records, [rows])]
    validate_call(ownership_trials.run)(
        trials.model_dump_json(), "uchida", 1e-6, "tests", paths[0], rows
    )
    validate_call(ownership_report.run)(paths[1], table, section)
    results = pd.read_csv(table, sep="\t")
    missed = results[(results.role == "stolen") & (results.verdict != "stolen")]
    assert set(missed.attack) == {"distil", "overwrite"}
    page = jsonl.read_one(section, Section)
    assert page.headline == (
        "1 of 1 marks found in stolen weights, and 6 of 8 after an attack; "
        "0 of 3 claims on innocent models upheld"
    )
    assert "distil 2; overwrite 8" in page.html
