"""Fine-tuning a student on questions and answers, so that a killed job carries on when rerun."""

import logging
import math
import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoConfig, PreTrainedTokenizerBase

from modelshield.errors import InputError
from modelshield.files import atomic
from modelshield.models.chat import load_tokenizer
from modelshield.models.device import fast_dtype, pick_device
from modelshield.models.hub import locate
from modelshield.models.loading import load
from modelshield.models.tuning import checkpoints
from modelshield.models.tuning.answer_loss import count_learned, own_loss
from modelshield.models.tuning.batches import plan_steps
from modelshield.models.tuning.examples import UNLABELLED, Example, tokenize
from modelshield.models.tuning.settings import Training, TrainingRecord
from modelshield.models.tuning.student import whole_model
from modelshield.models.tuning.trainer import Job
from modelshield.models.tuning.workers import run_in_workers

log = logging.getLogger(__name__)

_SAMPLE_ROWS = 4
_SAMPLE_ANSWER_TOKENS = 24


def finetune(
    model: str,
    rows: Sequence[tuple[str, str]],
    training: Training,
    seed: int,
    output: Path,
    state: Path,
    processes: int = 1,
) -> TrainingRecord:
    """Train `model` on (question, answer) rows, and leave `output/epoch-N` for each kept epoch.

    `state` holds the work in progress. The caller keys it by the other arguments, locks it, and
    deletes it afterwards. The number of `processes` changes the result only by rounding and by
    dropout's draws, and may differ when a job resumes.
    """
    started = time.monotonic()
    device = pick_device()
    if device.type == "cuda" and processes > (gpus := torch.cuda.device_count()):
        raise InputError(f"{processes} training processes need a GPU each, but torch sees {gpus}")

    base = locate(model).absolute()  # An adapter names its base by this path.
    tokenizer, context = _read_tokenizer_and_context(whole_model(base, training))
    examples = tokenize(tokenizer, rows, min(training.max_length, context))
    steps = len(plan_steps(len(examples.kept), training, seed))
    epochs = [state / f"epoch-{epoch}" for epoch in training.kept_epochs]

    steps_done = steps if epochs[-1].exists() else checkpoints.last_step(state)
    if steps_done:
        log.warning("resuming from step %d of %d", steps_done, steps)
    if steps_done < steps:
        checkpoints.discard_all_but(state, steps_done)
        job = Job(base, tokenizer, examples.kept, training, seed, state, steps_done)
        run_in_workers(job.run, processes)

    # A student that equals its base would pass for innocent, so the saved files are tested.
    sample = [_shorten(row) for row in examples.kept[:_SAMPLE_ROWS]]
    loss_before = _saved_loss(base, sample, device)
    for epoch in epochs:
        loss_after = _saved_loss(epoch, sample, device)
        if not math.isfinite(loss_after):
            raise InputError(f"the loss of {epoch.name} is {loss_after}. Lower the learning_rate.")
        if loss_after == loss_before:
            raise InputError(
                f"training left the student unchanged: {epoch.name} gives the outputs of {model}. "
                "Raise the learning_rate or the epochs, or lower warmup_steps."
            )

    with atomic(output) as draft:
        for epoch in epochs:
            shutil.copytree(epoch, draft / epoch.name, copy_function=_link_or_copy)
    return TrainingRecord(
        rows=len(rows),
        rows_truncated=examples.truncated,
        rows_lost=examples.lost,
        steps=steps,
        resumed_from_step=steps_done,
        loss_before=loss_before,
        loss_after=loss_after,
        device=device.type,
        precision=str(fast_dtype(device)).removeprefix("torch."),
        processes=processes,
        seconds=time.monotonic() - started,
    )


def _read_tokenizer_and_context(model: Path) -> tuple[PreTrainedTokenizerBase, int]:
    try:
        config = AutoConfig.from_pretrained(model).get_text_config()
        tokenizer = load_tokenizer(str(model))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{model} is not a whole model that can be trained: {cause}") from error
    return tokenizer, getattr(config, "max_position_embeddings", tokenizer.model_max_length)


def _shorten(row: Example) -> Example:
    end = row["labels"].count(UNLABELLED) + _SAMPLE_ANSWER_TOKENS
    return {name: ids[:end] for name, ids in row.items()}


def _saved_loss(folder: Path, sample: list[Example], device: torch.device) -> float:
    """The mean loss of a model that is loaded as it will be for probing."""
    model, _ = load(str(folder), fast_dtype(device))
    model.to(device)
    with torch.inference_mode():
        return sum(own_loss(model, row).item() for row in sample) / count_learned(sample)


def _link_or_copy(source: str, target: str) -> None:
    """`state` keeps its files until the output is in place, in case the job is killed now."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)
