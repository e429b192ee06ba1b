import pytest
from remote.stand_in import stand_in

from modelshield.cli import main
from modelshield.models.api.endpoint import KEY_VARIABLES


@pytest.fixture
def server(monkeypatch):
    for variable in (*KEY_VARIABLES["victim"], *KEY_VARIABLES["suspect"]):
        monkeypatch.delenv(variable, raising=False)
    with stand_in() as running:
        yield running


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger.jsonl"


@pytest.fixture
def command(server, ledger, tmp_path):
    """The arguments that protect ten questions."""
    questions = tmp_path / "questions.txt"
    questions.write_text("".join(f"What is number {n}?\n" for n in range(10)))
    files = ["--questions", str(questions), "--ledger", str(ledger)]
    return ["protect", *files, "--victim", server.url, "--requests-per-minute", "1e6"]


@pytest.fixture
def protect(command, capfd, caplog):
    """Run the command, and return its status and all that it said."""

    def run(*options):
        status = main([*command, *options])
        return status, "".join(capfd.readouterr()) + caplog.text

    return run
