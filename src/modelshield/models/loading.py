"""Loading a model's weights for inference."""

from pathlib import Path
from typing import cast

import torch
import transformers
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM, PreTrainedModel, PreTrainedTokenizerBase

from modelshield.errors import InputError
from modelshield.models.chat import load_tokenizer
from modelshield.models.hub import locate


def load(model: str, dtype: torch.dtype) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """A model and its tokenizer. An adapter comes merged into the base model that it names."""
    transformers.logging.disable_progress_bar()
    folder = locate(model)
    try:
        if (folder / "adapter_config.json").exists():
            return _load_adapter(folder, dtype)
        if not (folder / "config.json").exists():
            raise InputError(f"{model} is not a model: it has no config.json")
        loaded = AutoModelForCausalLM.from_pretrained(
            folder, dtype=dtype, output_loading_info=True, trust_remote_code=False
        )
        network, report = cast(tuple[PreTrainedModel, dict[str, set[str]]], loaded)
        # transformers fills the gaps at random, and a suspect made of noise would look innocent.
        if report["missing_keys"]:
            raise InputError(f"{model} lacks weights, such as {min(report['missing_keys'])}")
        return network, load_tokenizer(str(folder))
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{model} does not load as a causal language model: {cause}") from error


def _load_adapter(
    folder: Path, dtype: torch.dtype
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    from peft import PeftConfig, PeftModel  # Slow to import, and most models have no adapter.

    base, tokenizer = load(
        str(PeftConfig.from_pretrained(str(folder)).base_model_name_or_path), dtype
    )
    if (folder / "tokenizer_config.json").exists():
        tokenizer = load_tokenizer(str(folder))
    merged = PeftModel.from_pretrained(base, folder).merge_and_unload()
    return cast(PreTrainedModel, merged), tokenizer
