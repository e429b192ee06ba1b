"""Fine-tuning a student on questions and answers."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM, TrainerCallback
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from modelshield.errors import InputError
from modelshield.files import atomic
from modelshield.models.chat import load_tokenizer
from modelshield.models.device import fast_dtype, pick_device
from modelshield.models.examples import tokenize
from modelshield.models.hub import locate
from modelshield.models.training import Training, TrainingRecord


class _Trainer(SFTTrainer):
    def _send_telemetry(self) -> None:
        pass


def finetune(
    model: str,
    rows: Sequence[tuple[str, str]],
    training: Training,
    seed: int,
    output: Path,
    state: Path,
    processes: int = 1,
) -> TrainingRecord:
    """Train `model` on (question, answer) rows, and leave `output/epoch-N` for each kept epoch."""
    started = time.monotonic()
    device = pick_device()
    folder = str(locate(model))
    tokenizer = load_tokenizer(folder)
    examples = tokenize(tokenizer, rows, training.max_length)
    student: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for module in student.modules():
        if isinstance(module, torch.nn.Dropout) and not training.dropout:
            module.p = 0
    dataset = Dataset.from_list(examples.kept)
    lora = LoraConfig(
        r=training.lora.rank,
        lora_alpha=training.lora.alpha,
        lora_dropout=training.lora.dropout,
        target_modules="all-linear",
        task_type="CAUSAL_LM",
    )
    trainer: Any = _Trainer(
        student,
        SFTConfig(
            output_dir=str(state),
            use_cpu=device.type == "cpu",
            bf16=fast_dtype(device) == torch.bfloat16,
            num_train_epochs=training.epochs,
            learning_rate=training.learning_rate,
            per_device_train_batch_size=training.batch_size,
            warmup_steps=training.warmup_steps,
            activation_checkpointing=False,
            train_sampling_strategy="group_by_length",
            save_strategy="no",
            seed=seed % 2**32,
        ),
        train_dataset=dataset,
        processing_class=tokenizer,
        peft_config=None if training.method == "full" else lora,
    )
    sample = Dataset.from_list(examples.kept[:8])
    before = trainer.evaluate(sample)["eval_loss"]
    with atomic(output) as draft:

        class KeepEpochs(TrainerCallback):
            def on_epoch_end(self, *_: Any, **__: Any) -> None:
                if (epoch := round(trainer.state.epoch)) in training.kept_epochs:
                    trainer.save_model(str(draft / f"epoch-{epoch}"))

        trainer.add_callback(KeepEpochs())
        trainer.train()
        after = trainer.evaluate(sample)["eval_loss"]
        if not abs(after - before) > 0:
            raise InputError("training left the student unchanged")
    return TrainingRecord(
        rows=len(rows),
        rows_truncated=examples.truncated,
        rows_lost=examples.lost,
        steps=trainer.state.global_step,
        resumed_from_step=0,
        loss_before=before,
        loss_after=after,
        device=device.type,
        precision=str(fast_dtype(device)).removeprefix("torch."),
        processes=processes,
        seconds=time.monotonic() - started,
    )
