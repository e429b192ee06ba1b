"""Where a model runs, and in which precision."""

import os

import torch

from modelshield.errors import InputError


def pick_device() -> torch.device:
    """The GPU if there is one. A job that was given a GPU and cannot see it stops here."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    if int(os.environ.get("MODELSHIELD_GPUS", "0")):
        raise InputError(
            "this job was given a GPU, but torch sees none. Check that Apptainer runs with --nv, "
            "that torch is a CUDA build, and that the node's driver is new enough for it."
        )
    return torch.device("cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware has instructions for it. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
