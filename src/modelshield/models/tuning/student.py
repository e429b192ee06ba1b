"""A model made ready to learn, on one device or sharded over several, and saved again."""

from functools import cache
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from peft import LoraConfig, PeftModel, get_peft_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import DTensor
from transformers import AutoModelForCausalLM, BitsAndBytesConfig, PreTrainedTokenizerBase
from transformers.pytorch_utils import Conv1D

from modelshield.files import atomic
from modelshield.models.device import fast_dtype
from modelshield.models.hub import locate
from modelshield.models.tuning.answer_loss import AnswerLoss
from modelshield.models.tuning.settings import Lora, Training


class Student:
    """Computes in the device's fast precision. The weights that learn are always fp32, since bf16
    would round away any update below 1/256 of a weight."""

    def __init__(self, folder: Path, training: Training, device: torch.device) -> None:
        self.precision = fast_dtype(device)
        whole = whole_model(folder, training)
        base = _load(whole, training.method, device, self.precision)
        if not training.dropout:
            _remove_dropout(base)
        self.model: Any = base
        if training.method != "full":
            self.model = _adapt(base, training.lora, None if whole == folder else folder)
        self.loss = AnswerLoss(base, self.precision)
        if dist.is_initialized():
            self._shard(device)

    @property
    def trained_weights(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.model.named_parameters() if p.requires_grad}

    def save(self, folder: Path, tokenizer: PreTrainedTokenizerBase) -> None:
        """Every process must call this. The first one writes."""
        writes = not dist.is_initialized() or dist.get_rank() == 0

        @cache  # Tied weights stay one tensor, and are saved once.
        def gather(weight: DTensor) -> Tensor | None:
            whole = weight.detach().full_tensor()  # type: ignore[attr-defined]
            return whole.cpu() if writes else None

        named = self.model.named_parameters(remove_duplicate=False)
        gathered = {name: gather(p) for name, p in named if isinstance(p, DTensor)}
        if writes:
            with atomic(folder) as draft:
                self.model.save_pretrained(draft, state_dict=self.model.state_dict() | gathered)
                tokenizer.save_pretrained(draft)

    def _shard(self, device: torch.device) -> None:
        """FSDP for the weights that learn. Every process has the frozen ones whole, to save
        gathering them for each pass."""
        mesh = init_device_mesh(device.type, (dist.get_world_size(),))
        policy = MixedPrecisionPolicy(self.precision, reduce_dtype=torch.float32)
        frozen = {p for p in self.model.parameters() if not p.requires_grad}
        block_types = self.loss.model._no_split_modules or ()
        blocks = [module for module in self.model.modules() if type(module).__name__ in block_types]
        for unit in [*blocks, self.loss]:
            for weight in unit.parameters():
                if weight.requires_grad and weight.dtype != torch.float32:
                    weight.data = weight.data.float()
            fully_shard(unit, mesh=mesh, mp_policy=policy, ignored_params=frozen)


def whole_model(folder: Path, training: Training) -> Path:
    """The folder itself, or the base of an adapter in it that is to be trained further."""
    if training.method == "full" or not (folder / "adapter_config.json").exists():
        return folder
    return locate(str(LoraConfig.from_pretrained(str(folder)).base_model_name_or_path)).absolute()


def _load(folder: Path, method: str, device: torch.device, precision: torch.dtype) -> Any:
    options: dict[str, Any] = {"dtype": precision, "device_map": {"": device}}
    if method == "qlora":
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_quant_type="nf4",
            bnb_4bit_use_double_quant=True,
            bnb_4bit_compute_dtype=precision,
        )
    elif method == "full" and dist.is_initialized():
        # Left as stored: sharding takes it to fp32 and to the devices a block at a time.
        options = {"dtype": "auto"}
    elif method == "full":
        options["dtype"] = torch.float32
    return AutoModelForCausalLM.from_pretrained(folder, **options)


def _remove_dropout(model: nn.Module) -> None:
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
        if isinstance(getattr(module, "attention_dropout", None), float):
            module.attention_dropout = 0.0  # type: ignore[assignment]


def _adapt(base: Any, lora: Lora, adapter: Path | None) -> Any:
    config = LoraConfig(
        r=lora.rank,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        target_modules="all-linear",
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in base.modules()),
        task_type="CAUSAL_LM",
    )
    model = (
        PeftModel.from_pretrained(base, adapter, is_trainable=True)
        if adapter
        else get_peft_model(base, config)
    )
    for module in model.modules():
        if isinstance(module, LoraLayer):
            # PEFT would raise each input to fp32, only for autocast to lower it again.
            module.cast_input_dtype_enabled = False
    return model
