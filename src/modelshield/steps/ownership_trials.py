"""Put one mark on one host, attack it in every way, and claim each suspect."""

import logging
from pathlib import Path

from pydantic import Json

from modelshield.models.tuning.allocator import reusing_memory
from modelshield.ownership.settings import DigitsTrials, TextTrials
from modelshield.ownership.testbeds import Testbed
from modelshield.ownership.trials import run_trials
from modelshield.records import jsonl
from modelshield.steps.fetch_model import read_fetched

log = logging.getLogger(__name__)


def run(
    trials: Json[DigitsTrials | TextTrials],
    mark: str,
    alpha: float,
    stream: str,
    models: Json[list[Path]],
    output: Path,
) -> None:
    testbed: Testbed
    if isinstance(trials, TextTrials):
        from modelshield.ownership.testbeds.text import Text

        folders = {fetched.name: fetched.folder for fetched in map(read_fetched, models)}
        testbed = Text(trials, folders, stream)
    else:
        from modelshield.ownership.testbeds.digits import Digits

        testbed = Digits(trials.independent, stream)
    finished = []
    with reusing_memory():
        for trial in run_trials(testbed, trials, mark, alpha, stream):
            log.info("%s, attack %s: %s", trial.suspect, trial.attack, trial.claim.verdict)
            finished.append(trial)
    jsonl.write(output, finished)
