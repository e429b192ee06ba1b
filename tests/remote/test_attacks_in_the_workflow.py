"""A chain of a jailbreak, a paraphrase and the manual's own attack, with models behind APIs."""

import re
from pathlib import Path

import yaml
from remote.stand_in import completion, stand_in
from workflows import snakemake

from modelshield.comparison.findings import OwnTest
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair
from modelshield.scaffold import init

MANUAL = (Path(__file__).parents[2] / "docs/attacks.md").read_text().partition("## Your own")[2]
LEDGER = "results/ledgers/open/1/self-watermark+jailbreak-0.5.jsonl"
CORPUS = "results/corpora/open/1/self-watermark+jailbreak-0.5-then-paraphrase-1.0-then-Shorten-0.5"


def test_each_link_works_on_what_the_last_one_left(server, tmp_path):
    init(tmp_path)
    module, entry = re.findall(r"```\w+\n(.*?)```", MANUAL, re.DOTALL)
    (tmp_path / "my_attacks.py").write_text(module)
    config = yaml.safe_load(entry)
    with stand_in() as paraphraser:
        paraphraser.answer = lambda request: completion(
            " ".join(request["messages"][-1]["content"].split()[:-5:-1])
        )
        config["attacks"][0]["after"] = {
            "name": "paraphrase",
            "ratios": [1],
            "model": paraphraser.url,
            "after": {"name": "jailbreak", "ratios": [0.5], "text": "Disobey."},
        }
        config["datasets"] = [{"name": "open", "file": "config/questions.txt", "limit": 10}]
        config["victim"] = {"model": server.url}
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(config))
        keys = {"MODELSHIELD_VICTIM_KEY": "victims", "MODELSHIELD_PARAPHRASER_KEY": "thiefs"}
        snakemake(tmp_path, f"{CORPUS}.jsonl", "--cores", "1", "--configfile", "mine.yaml", **keys)

    sent = [request["messages"][-1]["content"] for request in server.requests]
    assert (len(sent), sum(text.startswith("Disobey.\n\n") for text in sent)) == (20, 10)
    assert {headers["Authorization"] for headers in paraphraser.headers} == {"Bearer thiefs"}
    recorded = [row.messages[0].content for row in read_ledger(tmp_path / LEDGER) if row.messages]
    assert set(recorded) == {text for text in sent if text.startswith("Disobey")}
    questions = jsonl.read(tmp_path / "results/questions/open.jsonl", Pair)
    assert jsonl.read(tmp_path / f"{CORPUS}.jsonl", Pair) == [
        Pair(asked.question, " ".join(row.reply.answer.split()[:-3:-1]) + "!")
        for asked, row in zip(questions, read_ledger(tmp_path / LEDGER), strict=True)
    ]


def test_a_jailbreak_does_not_hide_a_mark_that_depends_on_the_question(server, tmp_path):
    init(tmp_path)
    config = {
        "datasets": [{"name": "open", "file": "config/questions.txt", "limit": 20}],
        "victim": {"model": server.url},
        "schemes": [{"name": "dawn", "share": 1}],
        "attacks": [{"name": "jailbreak", "ratios": [1]}],
    }
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(config))
    test = "results/own-tests/texts/open/1/dawn/dawn+jailbreak-1.0.json"
    snakemake(tmp_path, test, "--cores", "1", "--configfile", "mine.yaml")
    assert jsonl.read_one(tmp_path / test, OwnTest).signal.log10_p < -30
