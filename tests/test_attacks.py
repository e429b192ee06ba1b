import json
import re
from collections import Counter
from random import Random

import pytest
from builders import copier, ledger

from modelshield.attacks import Attack
from modelshield.errors import InputError
from modelshield.records.pairs import Pair

STOLEN = copier(ledger(200))
CLEAN = copier(ledger(500, seed=1))


class Reverser:
    def sample(self, prompts, sampling):
        texts = (prompt.messages[0]["content"].rpartition("\n")[2] for prompt in prompts)
        return ((index, text[::-1]) for index, text in enumerate(texts) if text != "refused")


def attacked(name, ratio, stolen=STOLEN, seed=0, **settings):
    attack = Attack.model_validate({"name": name, "ratios": [ratio], **settings})
    if name == "paraphrase":
        return attack.rewrite(stolen, ratio, Random(seed), Reverser())
    if name == "jailbreak":
        return attack.ask([pair.question for pair in stolen], ratio, Random(seed))
    return attack.apply(stolen, ratio, Random(seed))


@pytest.fixture
def clean(tmp_path):
    """The clean rows, among some that must not be used."""
    rows = [*CLEAN, *STOLEN, Pair("unanswered"), Pair("long", "word " * 21)]
    file = tmp_path / "clean.jsonl"
    file.write_text(
        "\n".join(json.dumps({"question": p.question, "answer": p.answer}) for p in rows)
    )
    return {"clean": {"file": file}, "longest_answer": 20}


def all_words(pairs):
    return " ".join(pair.answer for pair in pairs).split()


@pytest.mark.parametrize("name", Attack.built_in())
def test_contract(name, clean):
    fields = Attack.find(name).model_fields
    needs = {key: value for key, value in (clean | {"model": "a/b"}).items() if key in fields}
    result = attacked(name, 0.3, **needs)
    assert result == attacked(name, 0.3, **needs) != attacked(name, 0.3, seed=1, **needs)
    assert result != STOLEN == copier(ledger(200))
    odd = [Pair("a", ""), Pair("b", "?!"), Pair("c", "天空是蓝色的")]
    assert len(attacked(name, 1.0, odd, **needs)) == 3 - (name == "paraphrase")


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


@pytest.mark.parametrize(
    ("name", "edited"),
    [
        ("replace", r"(q b|a q)\. (q d|c q)\?\n(q f|e q)"),
        ("insert", r"(q a b|a q b)\. (q c d|c q d)\?\n(q e f|e q f)"),
        ("delete", r"(b|a )\. (d|c )\?\n[ef]"),
        ("scramble", r"b a\. d c\?\nf e"),
    ],
)
def test_the_papers_one_edit_a_sentence(name, edited):
    for seed in range(10):
        [pair] = attacked(name, 1.0, [Pair("q", "a b. c d?\ne f")], seed, per="sentence")
        assert re.fullmatch(edited, pair.answer)


def test_the_rarest_words_are_stripped_unless_the_question_has_them():
    stolen = [Pair("Why azure?", "The azure sky scatters"), Pair("Where?", "In the sky, ozone")]
    assert attacked("strip-rare-words", 0.25, stolen)[0].answer == "The azure sky"
    assert attacked("strip-rare-words", 0.5, stolen)[1].answer == "the sky,"


@pytest.mark.parametrize(("stolen_rows", "ratio", "counts"), [(None, 0.5, 200), (50, 0.1, 450)])
def test_stolen_rows_are_that_share_of_a_mix(clean, stolen_rows, ratio, counts):
    mixed = attacked("mix", ratio, stolen_rows=stolen_rows, **clean)
    origins = Counter("stolen" if pair in STOLEN else pair in CLEAN for pair in mixed)
    assert origins == {"stolen": stolen_rows or 200, True: counts}
    assert len({pair.question for pair in mixed}) == len(mixed)


def test_too_few_clean_rows_are_not_made_up_for(clean):
    with pytest.raises(InputError, match=r"needs 1,800 clean rows, but .* has 500 with an answer"):
        attacked("mix", 0.1, **clean)


def test_clean_training_has_no_stolen_row(clean):
    rows = attacked("clean-finetune", 0.5, **clean)
    assert len(rows) == 100
    assert all(pair in CLEAN for pair in rows)


def test_a_reply_without_a_paraphrase_is_dropped():
    stolen = [Pair("a", "stop"), Pair("b", "refused")]
    assert attacked("paraphrase", 1.0, stolen, model="a/b") == [Pair("a", "pots")]
    assert sum(pair in STOLEN for pair in attacked("paraphrase", 0.25, model="a/b")) == 150
