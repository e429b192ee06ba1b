"""`modelshield detect`."""

import json
import math

import pytest

from modelshield.cli import main
from modelshield.comparison.screening import screen
from modelshield.keyed.keys import Key, read_key
from modelshield.schemes import Passage, Reply
from modelshield.schemes.dawn import Dawn
from modelshield.schemes.lexical import Lexical
from modelshield.schemes.wordlists import OPENERS, SYNONYMS

ADJECTIVES = [words[0] for words in SYNONYMS]


@pytest.fixture
def detect(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "right.key").write_text("1" * 64)
    (tmp_path / "wrong.key").write_text("2" * 64)
    scheme = Lexical().armed(read_key(tmp_path / "right.key"))
    (draw,) = scheme.finish([Reply("", " ".join(ADJECTIVES[:20]))], None)
    lines = [draw.answer, " ".join(ADJECTIVES[20:40]), "Nothing \x1b[2J here.", draw.answer]
    (tmp_path / "texts.txt").write_text("\n".join(lines))
    (tmp_path / "empty.txt").touch()
    (tmp_path / "late.jsonl").write_text('{"text": "Big."}\n{"question": "Big?", "text": "Big."}')

    def command(line):
        return main(["detect", *line.split()]), *capfd.readouterr()

    return command


def test_each_text_and_the_file_get_a_verdict(detect, tmp_path):
    status, out, _ = detect("--texts texts.txt --scheme lexical --key right.key --json")
    found = json.loads(out)
    assert (status, found["verdict"], found["scored"]) == (0, "marked", 40)
    assert found["ids"] == {"key_id": read_key(tmp_path / "right.key").id}
    verdicts = [text["verdict"] for text in found["texts"]]
    assert verdicts == ["marked", "no evidence", "untestable", "marked"]
    assert found["texts"][0]["uncorrected_log10_p"] == pytest.approx(-20 * math.log10(3))
    assert found["texts"][0]["log10_p"] == pytest.approx(math.log10(2 * 3 * 3.0**-20))

    _, out, _ = detect("--texts texts.txt --scheme lexical --key wrong.key")
    assert "The file: no evidence" in out
    assert "0 of 4 texts are marked" in out
    assert "\x1b" not in out


@pytest.mark.parametrize("field", ["answer", "text", "reply"])
def test_questions_are_read_where_the_file_has_them(detect, tmp_path, field):
    scheme = Dawn(share=0.5).armed(read_key(tmp_path / "right.key"))
    replies = [Reply(f"Why {number}?", "Because.", client="acme") for number in range(30)]
    rows = zip(replies, scheme.finish(replies, None), strict=True)
    lines = [f"question,{field}", *(f"{reply.question},{draw.answer}" for reply, draw in rows)]
    (tmp_path / "pairs.csv").write_text("\n".join(lines))
    line = '--texts pairs.csv --scheme {"name":"dawn","share":0.5} --key right.key --json'
    line += " --text-column reply" * (field == "reply")
    assert json.loads(detect(f"{line} --client acme")[1])["verdict"] == "marked"
    assert json.loads(detect(line)[1])["verdict"] == "no evidence"


def test_many_texts_share_one_rate_of_false_accusation():
    passages = [Passage(OPENERS[0], f"Why {number}?") for number in range(40)]
    found = [screen(Dawn(share=1).armed(Key(b"%d" % n)), passages, 0.05) for n in range(150)]
    uncorrected = [min(text.uncorrected_log10_p for text in one.texts) for one in found]
    assert sum(log10_p <= math.log10(0.05) for log10_p in uncorrected) > 50
    assert sum(one.verdict == "marked" for one in found) <= 7


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--texts texts.txt --scheme lexical", "give --key"),
        ("--texts texts.txt --scheme lexical --key lost.key", "no key file lost.key"),
        ("--texts texts.txt --scheme lexical --key empty.txt", "not a scheme's key"),
        ("--texts texts.txt --scheme lexical --key right.key --alpha 2", "--alpha"),
        ("--texts texts.txt --scheme self-watermark", "modelshield verify"),
        ("--texts texts.txt --scheme lexicon --key right.key", "no scheme named 'lexicon'"),
        ("--texts texts.txt --scheme cater --key right.key", "sample"),
        ("--texts texts.txt --scheme green-list --key right.key", "tokenizer"),
        ("--texts right.key --scheme lexical --key right.key", "must be different files"),
        ("--texts late.jsonl --scheme lexical --key right.key", "line 1: no question field"),
        ("--texts lost.txt --scheme lexical --key right.key", "lost.txt"),
        ("--texts empty.txt --scheme lexical --key right.key", "no texts"),
    ],
)
def test_bad_input_gets_one_message(detect, tmp_path, line, message):
    status, out, err = detect(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not (tmp_path / "lost.key").exists()
