"""A chain of a jailbreak, a paraphrase and the manual's own attack, with models behind APIs."""

import re
from pathlib import Path

import yaml
from remote.stand_in import completion, stand_in
from workflows import snakemake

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
    questions = jsonl.read(tmp_path / "results/questions/open.jsonl", Pair)
    assert jsonl.read(tmp_path / f"{CORPUS}.jsonl", Pair) == [
        Pair(asked.question, " ".join(row.reply.answer.split()[:-3:-1]) + "!")
        for asked, row in zip(questions, read_ledger(tmp_path / LEDGER), strict=True)
    ]
