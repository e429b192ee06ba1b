from random import Random

import pytest
from builders import copier, ledger

from modelshield.attacks import Attack
from modelshield.records.pairs import Pair

STOLEN = copier(ledger(200))


def attacked(name, ratio, stolen=STOLEN, seed=0):
    attack = Attack.model_validate({"name": name, "ratios": [ratio]})
    return attack.apply(stolen, ratio, Random(seed))


def all_words(pairs):
    return " ".join(pair.answer for pair in pairs).split()


@pytest.mark.parametrize("name", Attack.built_in())
def test_contract(name):
    result = attacked(name, 0.3)
    assert result == attacked(name, 0.3) != attacked(name, 0.3, seed=1)
    assert result != STOLEN == copier(ledger(200))
    assert {pair.question for pair in result} <= {pair.question for pair in STOLEN}
    odd = [Pair("a", ""), Pair("b", "?!"), Pair("c", "天空是蓝色的")]
    assert len(attacked(name, 1.0, odd)) == 3


def test_subset_keeps_that_share_of_rows_whole():
    kept = attacked("subset", 0.25)
    assert len(kept) == 50
    assert all(pair in STOLEN for pair in kept)


@pytest.mark.parametrize("name", ["replace", "scramble"])
def test_that_share_of_words_changes(name):
    pairs = list(zip(all_words(attacked(name, 0.3)), all_words(STOLEN), strict=True))
    assert sum(new != old for new, old in pairs) / len(pairs) == pytest.approx(0.3, abs=0.015)


@pytest.mark.parametrize(("name", "count"), [("insert", 5200), ("delete", 2800)])
def test_that_share_of_words_comes_or_goes(name, count):
    assert len(all_words(attacked(name, 0.3))) == count


def test_edits_use_words_of_the_questions_and_leave_the_layout():
    assert attacked("replace", 1.0, [Pair("q", "- a,\n- b!")]) == [Pair("q", "- q,\n- q!")]
