"""Train a student on one corpus."""

import os
from pathlib import Path

from pydantic import Json

from modelshield.fingerprints import code_digest, folder_digest
from modelshield.models.tuning.finetune import finetune
from modelshield.models.tuning.settings import Training, last_epoch
from modelshield.records import jsonl
from modelshield.records.pairs import Pair
from modelshield.steps.fetch_model import Fetched, read_fetched
from modelshield.steps.state import resumable
from modelshield.streams import derive_seed


def run(
    corpus: Path,
    model: Path,
    training: Json[Training],
    stream: str,
    state: Path,
    weights: Path,
    record: Path,
    start: Path | None = None,
) -> None:
    """`start` is the weights of a finished student, to train in place of the base model."""
    fetched = read_fetched(model)
    if start:
        last = last_epoch(start)
        fetched = Fetched(fetched.name, str(last), folder_digest(last))
    rows = [(pair.question, pair.answer or "") for pair in jsonl.read(corpus, Pair)]
    seed = derive_seed("training", stream) % 2**32
    processes = max(1, int(os.environ.get("MODELSHIELD_GPUS", "0")))
    # Without the processes, so that a retry with more GPUs resumes.
    identity = (fetched.revision, rows, training.model_dump(), seed)
    with resumable(state, code_digest(__name__), identity) as folder:
        result = finetune(fetched.folder, rows, training, seed, weights, folder, processes)
        jsonl.write(record, [result])
