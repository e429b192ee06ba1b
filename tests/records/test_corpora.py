import pytest
from pydantic import ValidationError

from modelshield.detection.settings import Threshold
from modelshield.errors import InputError
from modelshield.records.corpora import HumanText


def load(folder, name, data, **settings):
    (folder / name).write_bytes(data)
    return HumanText(file=folder / name, **settings).load()


def test_an_entry_may_be_a_plain_path():
    threshold = Threshold(human_texts=["a.txt", {"file": "b.csv", "column": 2}])
    assert [file.name for file in threshold.files] == ["a.txt", "b.csv"]
    assert Threshold.model_validate_json(threshold.model_dump_json()) == threshold


def test_labels_are_dropped_from_latin_1(tmp_path):
    data = "Caf\xe9 sales rose .@positive\r\nMeet @ noon\x85 .@neutral\r\n".encode("latin-1")
    texts = load(tmp_path, "a.txt", data, encoding="latin-1", label_after="@")
    assert texts == ["Café sales rose .", "Meet @ noon\x85 ."]
    with pytest.raises(InputError, match="line 1: this is not UTF-8 text"):
        load(tmp_path, "a.txt", data)
    with pytest.raises(InputError, match="there is no '#' in 'Café"):
        load(tmp_path, "a.txt", data, encoding="latin-1", label_after="#")


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_without_a_header_keeps_its_first_row(tmp_path, separator):
    rows = [["3", "text", '"One, two"'], ["1", "2", "3"], ["4", "Title", '"A ""quote"""']]
    data = "\n".join(map(separator.join, rows)).encode("utf-8-sig")
    texts = load(tmp_path, "a.csv", data, column=3, encoding="utf8")
    assert texts == ["One, two", "3", 'A "quote"']


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (b"3,Title,Words\n4,More,Again\n", {}, "if the table has no header, give its number"),
        (b"3,Title,Words\n", {"column": 4}, "no '4' field: found the fields '1', '2', '3'"),
        (b"3,Title\n4,More,Again\n", {"column": 2}, "line 2: the first row has 2 columns"),
        (b"", {"column": 1}, "there are no texts in it"),
        ("text\nOne\n".encode("utf-16-le"), {"encoding": "utf-16"}, "this is not utf-16 text"),
    ],
)
def test_a_file_that_does_not_fit_its_settings(tmp_path, data, settings, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, "a.csv", data, **settings)


@pytest.mark.parametrize("encoding", ["latin-99", "base64"])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(ValidationError, match="is not an encoding"):
        HumanText(file="a.txt", encoding=encoding)
