import codecs
import json

import pytest
from builders import ledger

from modelshield.errors import InputError
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger

# Version 1 as it was released. Every later release must read this whole.
VERSION_1 = (
    '{"version":1,"id":"7f","client":"acme","question":"Why?","messages":[{"role":"user",'
    '"content":"Why?"}],"draws":[{"answer":"Azure.","words":["azure"]},{"answer":"Blue."}],'
    '"served":1,"asked_at":"2027-01-05T10:00:00Z","answered_at":"2027-01-05T10:00:01.250000Z",'
    '"victim":"a/b","settings":{"draws":2},"redrawn":1,"unmarked":true}\n'
)
LEAST = {"client": "a", "question": "Why?", "served": 0, "draws": [{"answer": "So."}]}
NOON = "2027-01-05T12:00:00Z"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger.jsonl"


def test_version_1_opens_whole(path):
    path.write_text(VERSION_1)
    assert jsonl.encode(read_ledger(path)).decode() == VERSION_1


def test_a_ledger_saved_by_windows_reads_the_same(path):
    rows = ledger(3)
    path.write_bytes(codecs.BOM_UTF8 + jsonl.encode(rows).replace(b"\n", b"\r\n\r\n").strip())
    assert read_ledger(path) == rows


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"served": 1}, "`served` is 1"),
        ({"served": -1}, "`served` is -1"),
        ({"served": True}, "served"),
        ({"draws": []}, "draws"),
        ({"draws": [{"answer": None}]}, "answer"),
        ({"draws": [{"answer": "So.", "words": "so, far"}]}, "words"),
        ({"version": 2}, "newer"),
        ({"asked_at": NOON}, "both"),
        ({"asked_at": NOON, "answered_at": NOON}, "some rows have times"),
        ({"asked_at": "01/02/2027", "answered_at": NOON}, "asked_at"),
        ({"asked_at": "2027-01-05T10:00:00", "answered_at": NOON}, "timezone"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(path, change, cause):
    path.write_text(f"{json.dumps(LEAST)}\n\n{json.dumps(LEAST | change)}\n")
    with pytest.raises(InputError, match=rf"ledger\.jsonl, line 3: .*{cause}"):
        read_ledger(path)


def test_a_reply_before_its_question_is_refused(path):
    path.write_text(
        json.dumps(LEAST | {"asked_at": NOON, "answered_at": "2027-01-05T12:30:00+01:00"})
    )
    with pytest.raises(InputError, match="earlier"):
        read_ledger(path)


def test_a_writer_killed_at_any_byte_loses_no_other_row(path):
    first, cut, later = ledger(3)
    cut.question = 'Café "天"\n\x01?'
    whole = jsonl.encode([cut])
    for end in range(len(whole)):
        path.write_bytes(jsonl.encode([first]) + whole[:end])
        kept = [first, cut] if end == len(whole) - 1 else [first]
        assert read_ledger(path) == kept
        jsonl.append(path, [later], sync=False)
        assert read_ledger(path) == [*kept, later]


def test_a_broken_row_in_the_middle_is_an_error(path):
    path.write_bytes(b'{"client": "a"\n' + jsonl.encode(ledger(1)))
    with pytest.raises(InputError, match="line 1"):
        read_ledger(path)
