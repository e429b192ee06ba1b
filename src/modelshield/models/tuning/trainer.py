"""TRL's trainer, fed with packed rows, and the job that each training process runs with it."""

import gc
import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from datasets import Dataset
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader
from tqdm import tqdm
from transformers import PreTrainedTokenizerBase, PrinterCallback, TrainerCallback
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from modelshield.errors import InputError
from modelshield.models.device import pick_device
from modelshield.models.tuning import checkpoints
from modelshield.models.tuning.allocator import reusing_memory
from modelshield.models.tuning.answer_loss import count_learned
from modelshield.models.tuning.batches import plan_steps, share_out, tokens_that_fit
from modelshield.models.tuning.examples import Example
from modelshield.models.tuning.settings import Training
from modelshield.models.tuning.student import Student
from modelshield.streams import derive_seed


@dataclass(frozen=True)
class Job:
    model: Path
    tokenizer: PreTrainedTokenizerBase
    examples: list[Example]
    training: Training
    seed: int
    state: Path
    steps_done: int = 0

    def run(self) -> None:
        """Train from `steps_done` to the end, and leave the kept epochs in `state`."""
        with reusing_memory():
            PackedTrainer(self).train()
            gc.collect()  # A trainer refers to itself, and would keep the device's memory.


class PackedTrainer(SFTTrainer):
    """Takes the steps that the job has left, as one epoch. Their rows, rates and dropout depend on
    the step's number alone, so weights and Adam's moments are all that a resumed job needs."""

    def __init__(self, job: Job) -> None:
        transformers.logging.disable_progress_bar()
        config = SFTConfig(  # Also joins the process group, and picks this process's GPU.
            output_dir=str(job.state),
            use_cpu=pick_device().type == "cpu",
            num_train_epochs=1,
            bf16=False,  # The student sees to it. TRL would round QLoRA's adapter to bf16.
            activation_checkpointing=False,
            dataset_kwargs={"skip_prepare_dataset": True},
            use_cache=True,  # Only ends up in the saved config, for sampling.
            save_strategy="no",
            logging_strategy="no",
            disable_tqdm=True,
            report_to="none",
        )
        config._n_gpu = min(config.n_gpu, 1)  # One GPU a process, however many it can see.
        torch.manual_seed(derive_seed(job.seed, "adapter"))
        self.job = job
        self.student = Student(job.model, job.training, config.device)
        self.steps = plan_steps(len(job.examples), job.training, job.seed)

        shape = self.student.model.config.get_text_config()
        self.pass_tokens = tokens_that_fit(shape, config.device, self.student.precision)
        if max(len(row["input_ids"]) for row in job.examples) > self.pass_tokens:
            config.activation_checkpointing = True

        weights = self.student.trained_weights
        self.adam = torch.optim.AdamW(
            weights.values(), job.training.learning_rate, weight_decay=0, fused=True
        )
        if job.steps_done:
            checkpoints.restore(job.state, job.steps_done, weights, self.adam)
        super().__init__(
            self.student.model,
            config,
            train_dataset=Dataset.from_list(job.examples),
            processing_class=job.tokenizer,
            optimizers=(self.adam, LambdaLR(self.adam, self._share_of_rate)),
            callbacks=[_Keeper(self)],
        )
        self.remove_callback(PrinterCallback)
        self.step_loss = torch.zeros((), device=config.device)

    @property
    def step(self) -> int:
        return self.job.steps_done + self.state.global_step

    def _share_of_rate(self, steps_taken: int) -> float:
        """TRL's default schedule: up in a line during the warm-up, then down in a line to zero."""
        step, warmup = self.job.steps_done + steps_taken, self.job.training.warmup_steps
        if step < warmup:
            return step / warmup
        return (len(self.steps) - step) / max(1, len(self.steps) - warmup)

    def get_train_dataloader(self) -> DataLoader[Any]:
        """Every process gets each step's rows whole, and takes its share in `training_step`."""
        examples: Any = self.job.examples
        left = self.steps[self.job.steps_done :]
        return DataLoader(examples, batch_sampler=left, collate_fn=list)

    def training_step(self, model: nn.Module, inputs: Any, *_: object) -> Tensor:
        rank, processes = self.args.process_index, self.args.world_size
        torch.manual_seed(derive_seed(self.job.seed, "dropout", self.step, rank))
        weight = processes / count_learned(inputs)  # FSDP takes the mean over processes.
        losses = []
        for passes in share_out(inputs, processes, self.pass_tokens):
            # A process without rows must still lend its shards to the others, pass for pass.
            work = {"rows": passes[rank] or [_IDLE], "weight": weight if passes[rank] else 0.0}
            losses.append(super().training_step(model, work))  # type: ignore[no-untyped-call]
        self.step_loss = torch.stack(losses).sum()
        return self.step_loss

    def compute_loss(self, model: nn.Module, inputs: Any, *_: object, **__: object) -> Any:
        return model(inputs["rows"]) * inputs["weight"]

    def _wrap_model(self, *_: object, **__: object) -> nn.Module:
        return self.student.loss

    def _move_model_to_device(self, *_: object) -> None:
        """The student is in place already."""

    def _send_telemetry(self) -> None:
        """TRL would report each training to the Hub."""


_IDLE: Example = {"input_ids": [0, 0], "labels": [0, 0]}


class _Keeper(TrainerCallback):
    """After each step: shows progress, stops a run gone wrong, and saves what is due."""

    def __init__(self, trainer: PackedTrainer) -> None:
        self.trainer = trainer

    def on_train_begin(self, *_: object, **__: object) -> None:
        self.last_saved = time.monotonic()
        self.progress = tqdm(
            desc="fine-tuning",
            unit="step",
            total=len(self.trainer.steps),
            initial=self.trainer.step,
            mininterval=1,
            disable=self.trainer.args.process_index > 0,
        )

    def on_step_end(self, *_: object, **__: object) -> None:
        trainer, job, step = self.trainer, self.trainer.job, self.trainer.step
        # Each process has its own loss and clock, and all must decide alike.
        late = time.monotonic() - self.last_saved >= job.training.checkpoint_seconds
        own = torch.stack([trainer.step_loss, trainer.step_loss.new_tensor(late)])
        loss, due = trainer.accelerator.reduce(own, "mean").tolist()
        if not math.isfinite(loss):
            raise InputError(f"the loss became {loss} at step {step}. Lower the learning_rate.")
        self.progress.set_postfix(loss=f"{loss:.3f}", refresh=False)
        self.progress.update()

        # An epoch is saved before any checkpoint that would let a resumed job pass it by.
        epoch, steps_into_next = divmod(step, len(trainer.steps) // job.training.epochs)
        if not steps_into_next and epoch in job.training.kept_epochs:
            trainer.student.save(job.state / f"epoch-{epoch}", job.tokenizer)
        if due and step < len(trainer.steps):
            checkpoints.save(job.state, step, trainer.student.trained_weights, trainer.adam)
            self.last_saved = time.monotonic()

    def on_train_end(self, *_: object, **__: object) -> None:
        self.progress.close()
