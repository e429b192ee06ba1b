"""Rule 1 in the workflow: streams are separate, and no model is trained on a twin."""

from itertools import combinations

import pytest

from modelshield.marking import Victim
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair
from modelshield.schemes.none import Unmarked
from modelshield.steps import build_dataset, fetch_model, query_victim


@pytest.fixture
def query(tmp_path, victim):
    questions, model, output = (tmp_path / name for name in ("questions", "model.json", "ledger"))
    jsonl.write(questions, [Pair(f"Question {n}?") for n in range(200)])
    jsonl.write(model, [fetch_model.Fetched("scripted", "folder", "revision")])

    def run(stream):
        settings = Victim(model="scripted")
        query_victim.run(questions, settings, Unmarked(), stream, tmp_path / "state", output, model)
        return read_ledger(output)

    return run


def test_ledgers_share_neither_draws_nor_coins(query):
    streams = ["seed0/set/1/none", "seed0/set/2/none", "seed0/set/1/legitimate", "seed1/set/1/none"]
    for one, two in combinations(map(query, streams), 2):
        pairs = list(zip(one, two, strict=True))
        assert all(a.draws[0] not in b.draws for a, b in pairs)
        assert 60 < sum(a.served == b.served for a, b in pairs) < 140


def test_a_rerun_gives_the_same_ledger_without_asking(query, victim):
    one, two = query("stream"), query("stream")
    assert [(row.draws, row.served) for row in one] == [(row.draws, row.served) for row in two]
    assert len(victim.asked) == 400


def test_the_thief_gets_served_answers_only(query, tmp_path):
    rows = query("stream")
    build_dataset.run(tmp_path / "ledger", tmp_path / "corpus")
    expected = [Pair(row.question, row.draws[row.served].answer) for row in rows]
    assert jsonl.read(tmp_path / "corpus", Pair) == expected
