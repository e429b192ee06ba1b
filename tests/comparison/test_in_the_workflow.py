"""The scheme that docs/schemes.md shows, in the workflow, with a stand-in for the victim."""

import json
import math
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from builders import stranger
from remote.stand_in import stand_in
from workflows import snakemake

from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.scaffold import init

MANUAL = (Path(__file__).parents[2] / "docs/schemes.md").read_text()
JUDGING = "attack threshold score test answer_quality victim_quality own_test text_test compare"


def block(language):
    return re.search(rf"(?s)## Add a scheme.*?```{language}\n(.*?)```", MANUAL)[1]


def test_a_scheme_in_one_file_is_compared(tmp_path):
    init(tmp_path)
    results = tmp_path / "results"
    (tmp_path / "italics.py").write_text(block("python"))
    with stand_in() as victim:
        config = yaml.safe_load(block("yaml")) | {
            "datasets": [{"name": "open", "file": "config/questions.txt", "limit": 60}],
            "victim": {"model": victim.url},
            "attacks": [],
            "comparison": {"text_attacks": [{"name": "delete", "ratios": [0.5]}]},
            "api": {"requests_per_minute": 1e6},
        }
        (tmp_path / "own.yaml").write_text(yaml.safe_dump(config))
        options = ["--cores", "1", "--configfile", "own.yaml"]
        corpora = [f"results/corpora/open/1/{name}.jsonl" for name in ("Italics", "legitimate")]
        snakemake(tmp_path, *corpora, *options)

    # Students that recite what they were taught, so that none has to be trained.
    answers = results / "answers/open/1/distilgpt2"
    answers.mkdir(parents=True)
    for corpus in corpora:
        shutil.copy(tmp_path / corpus, answers / f"{Path(corpus).stem}@3.jsonl")
    rows = read_ledger(results / "ledgers/open/1/Italics.jsonl")
    jsonl.write(answers / "base@0.jsonl", stranger(rows))
    snakemake(tmp_path, "results/schemes.tsv", *options, "--allowed-rules", *JUDGING.split())

    suspects = pd.read_csv(results / "schemes.tsv", sep="\t", index_col="role")
    assert suspects.verdict.to_dict() == {
        "base": "no evidence",
        "legitimate": "no evidence",
        "imitation": "imitation",
    }
    thief = suspects.loc["imitation"]
    assert max(thief.own_log10_p, thief.twins_log10_p) < -6
    stronger = min(thief.own_log10_p, thief.twins_log10_p)
    assert thief.log10_p == pytest.approx(stronger + math.log10(2), abs=0.01)

    texts = pd.read_csv(results / "scheme-texts.tsv", sep="\t", index_col="text").own_log10_p
    assert texts["as served"] == thief.own_log10_p < texts["delete 0.5"] < texts["unmarked"] == 0
    section = json.loads((results / "sections/schemes.json").read_text())
    assert "own test under 1 of 1 (Italics); 0 of 2 verdicts" in section["headline"]
    assert "<mark>*</mark>" in section["html"]

    key = results / "keys/open/1/Italics.key"
    files = (file for file in tmp_path.rglob("*") if file.is_file() and file != key)
    assert not [file for file in files if key.read_bytes().strip() in file.read_bytes()]
