import pytest
from remote.stand_in import completion, error

from modelshield.models.journaled import open_model
from modelshield.probing import Probe, probe

KEY = "sk-owner-0123456789"
OWNERS = ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID")


def headers_sent(server, role):
    server.reset()
    probe(open_model(server.base, role), ["Why?"], Probe(), "stream")
    return server.headers


def test_each_role_sends_its_own_key_only(server, monkeypatch):
    for variable in OWNERS:
        monkeypatch.setenv(variable, KEY)
    assert {sent["Authorization"] for sent in headers_sent(server, "victim")} == {f"Bearer {KEY}"}
    monkeypatch.setenv("MODELSHIELD_VICTIM_KEY", f"{KEY}-2\n")
    assert headers_sent(server, "victim")[1]["Authorization"] == f"Bearer {KEY}-2"

    custom = f"Authorization: Bearer {KEY}\nX-Key: {KEY}\nUser-Agent: {KEY}"
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", custom)
    assert [KEY in str(sent) for sent in headers_sent(server, "suspect")] == [False, False]
    monkeypatch.setenv("MODELSHIELD_SUSPECT_KEY", "other")
    assert {sent["Authorization"] for sent in headers_sent(server, "suspect")} == {"Bearer other"}


@pytest.mark.parametrize(
    ("echo", "expected"),
    [
        (error(401, f"Incorrect key: {KEY[:9]}***"), "set MODELSHIELD_VICTIM_KEY"),
        (error(404, f"No such model for {KEY}"), "No such model for [key]"),
        (completion(f"You sent {KEY}"), "You sent [key]"),
    ],
)
def test_a_key_that_a_server_echoes_is_hidden(server, protect, monkeypatch, ledger, echo, expected):
    monkeypatch.setenv("MODELSHIELD_VICTIM_KEY", KEY)
    server.answer = lambda _: echo
    said = protect()[1] + "".join(file.read_text() for file in ledger.parent.iterdir())
    assert (expected in said, KEY[:9] in said) == (True, False)


@pytest.mark.parametrize("form", ["http://me:{key}@{host}/v1", "http://{host}/v1?key={key}#small"])
def test_a_url_with_a_key_in_it_is_refused(server, protect, form):
    status, said = protect("--victim", form.format(key=KEY, host=f"127.0.0.1:{server.server_port}"))
    assert (status, KEY in said, server.headers) == (2, False, [])


def test_a_key_that_cannot_be_a_header_is_not_quoted(protect, monkeypatch):
    monkeypatch.setenv("MODELSHIELD_VICTIM_KEY", f"{KEY}\nmore")
    status, said = protect()
    assert (status, KEY in said, "line break" in said) == (2, False, True)
