"""Fine-tuning against TRL's SFTTrainer: load a model, train it on the same rows, and save it."""

import contextlib
import itertools
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM, PreTrainedTokenizerBase
from trl import SFTConfig, SFTTrainer

from bench.timing import compare, print_header, print_row
from modelshield.models.chat import load_tokenizer
from modelshield.models.device import fast_dtype, pick_device
from modelshield.models.hub import locate
from modelshield.models.loading import load
from modelshield.models.tuning.allocator import reusing_memory
from modelshield.models.tuning.answer_loss import count_learned, own_loss
from modelshield.models.tuning.examples import Example, tokenize
from modelshield.models.tuning.finetune import finetune
from modelshield.models.tuning.settings import Lora, Training

Rows = list[tuple[str, str]]

STUDENT = "distilbert/distilgpt2"
HELD_OUT_TOKENS = 1024
LONGEST_QUESTION = 256

# TRL's fastest ways to batch. Without padding it attends across the whole batch under a mask,
# which pays only for short rows. Best-fit packing and bf16 weights are no faster than these.
PADDING_FREE = {"padding_free": True, "max_length": None}
BY_LENGTH = {"train_sampling_strategy": "group_by_length"}


@dataclass(frozen=True)
class Case:
    rows: int
    answer_tokens: int
    batch_size: int
    best_batching: dict[str, Any]
    epochs: int = 1


CASES = [Case(96, 48, 16, PADDING_FREE), Case(16, 512, 4, BY_LENGTH)]
# The size of the default experiment, where loading and saving no longer count.
LARGER = Case(400, 48, 16, PADDING_FREE, epochs=3)


def run(rows: Rows, rounds: int, full: bool) -> None:
    model = str(locate(STUDENT))
    losses = []
    print_header("Answer tokens")
    for case in [*CASES, LARGER] if full else CASES:
        for method in ("full", "lora"):
            losses += _race(model, rows, case, method, rounds)
    print()
    print_row("Work", "Contender", "Held-out loss")
    print_row("---", "---", "--:")
    for line in losses:
        print_row(*line)


def _race(model: str, rows: Rows, case: Case, method: Any, rounds: int) -> list[tuple[str, ...]]:
    training = Training(
        method=method, epochs=case.epochs, batch_size=case.batch_size, lora=Lora(dropout=0)
    )
    tokenizer = load_tokenizer(model)
    fitted = _fit(
        tokenizer, rows, case.answer_tokens, case.rows + HELD_OUT_TOKENS // case.answer_tokens
    )
    examples = tokenize(tokenizer, fitted, training.max_length).kept
    train, held_out = fitted[: case.rows], examples[case.rows :]
    tokens = count_learned(examples[: case.rows]) * case.epochs
    trainers = {
        "ModelShield": _ours,
        # It gets our allocator setting too, since that gain would not carry to a GPU.
        "SFTTrainer, best settings": reusing_memory()(partial(_trl, batching=case.best_batching)),
        "SFTTrainer as it comes": _trl,
    }
    work = f"Fine-tune ({method}), {case.epochs} x {case.rows} rows of {case.answer_tokens} tokens"
    with tempfile.TemporaryDirectory() as scratch:
        saved = {"untrained": model}

        def contend(name: str, trainer: Callable[..., Path]) -> float:
            with contextlib.redirect_stdout(sys.stderr):  # TRL prints its logs.
                saved[name] = str(trainer(model, train, training, Path(scratch, name)))
            return tokens

        compare(work, {name: partial(contend, name, t) for name, t in trainers.items()}, rounds)
        return [(work, name, f"{_loss(folder, held_out):.3f}") for name, folder in saved.items()]


def _ours(model: str, rows: Rows, training: Training, output: Path) -> Path:
    with tempfile.TemporaryDirectory(dir=output.parent) as state:
        finetune(model, rows, training, 0, output, Path(state))
    return output / f"epoch-{training.epochs}"


class _Peer(SFTTrainer):
    def _send_telemetry(self) -> None:
        pass


def _trl(
    model: str, rows: Rows, training: Training, output: Path, batching: dict[str, Any] | None = None
) -> Path:
    """With `batching`, tuned all round. Fused Adam and a chunked loss are TRL's defaults."""
    device = pick_device()
    settings: dict[str, Any] = {}
    loading: dict[str, Any] = {"dtype": torch.float32}
    if batching:
        bf16 = fast_dtype(device) == torch.bfloat16
        settings = {"bf16": bf16, "activation_checkpointing": False, **batching}
        loading |= {"attn_pdrop": 0.0, "embd_pdrop": 0.0, "resid_pdrop": 0.0}
        if training.method == "lora":
            loading["dtype"] = fast_dtype(device)
    config = SFTConfig(
        output_dir=str(output),
        use_cpu=device.type == "cpu",
        num_train_epochs=training.epochs,
        per_device_train_batch_size=training.batch_size,
        learning_rate=training.learning_rate,
        save_strategy="no",
        **settings,
    )
    lora = LoraConfig(
        r=training.lora.rank,
        lora_alpha=training.lora.alpha,
        target_modules="all-linear",
        fan_in_fan_out=True,
        task_type="CAUSAL_LM",
    )
    chats = [
        {
            "prompt": [{"role": "user", "content": question}],
            "completion": [{"role": "assistant", "content": answer}],
        }
        for question, answer in rows
    ]
    trainer = _Peer(
        AutoModelForCausalLM.from_pretrained(model, **loading),
        config,
        train_dataset=Dataset.from_list(chats),
        processing_class=load_tokenizer(model),
        peft_config=lora if training.method == "lora" else None,
    )
    trainer.train()
    trainer.save_model()
    return output


def _fit(tokenizer: PreTrainedTokenizerBase, rows: Rows, answer_tokens: int, count: int) -> Rows:
    """`count` rows with answers of exactly that length: a short one runs on into the next."""
    fitted = []
    answers = (tokenizer.encode(answer + "\n", verbose=False) for _, answer in rows)
    for question, _ in rows:
        if len(tokenizer.encode(question, verbose=False)) <= LONGEST_QUESTION:
            ids = list(itertools.islice(itertools.chain.from_iterable(answers), answer_tokens))
            if len(ids) < answer_tokens:
                break
            fitted.append((question, tokenizer.decode(ids)))
        if len(fitted) == count:
            return fitted
    raise SystemExit(f"too little text for {count} answers of {answer_tokens} tokens")


def _loss(folder: str, examples: list[Example]) -> float:
    model = load(folder, torch.float32)[0].to(pick_device())
    with torch.inference_mode():
        return sum(own_loss(model, row).item() for row in examples) / count_learned(examples)
