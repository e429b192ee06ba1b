"""What a model step asks a cluster for. The figures are estimates, so each retry asks for more."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import NonNegativeInt, PositiveInt
from safetensors import safe_open

from modelshield.errors import InputError
from modelshield.settings import Settings


class Site(Settings):
    """What the cluster offers. A site writes these in `slurm/config.yaml`."""

    gpus_per_node: NonNegativeInt = 4
    gpu_memory_gb: PositiveInt = 80
    gpu_type: str | None = None
    gpu_partition: str | None = None
    cpus_per_job: PositiveInt = 8
    max_runtime: PositiveInt = 24 * 60


WORKSTATION = Site(gpus_per_node=0, cpus_per_job=1)


class _Cost(NamedTuple):
    bytes_per_parameter: float
    flops_per_parameter: int  # for each token
    gpu_flops: float  # what an A100 might keep up


_COSTS = {
    # fp32 weights, gradients and Adam's two moments.
    "full": _Cost(16, 8, 5e13),
    "lora": _Cost(2.2, 6, 5e13),
    "qlora": _Cost(0.8, 6, 2.5e13),
    # Decoding waits for memory, not for arithmetic.
    "sample": _Cost(2, 2, 5e12),
}
_CPU_FLOPS = 1e11
_ACTIVATIONS_GB = 8
_HOST_BASE_GB = 4  # for each process
_START_MINUTES = 15
_GROWTH = 1.5


@dataclass(frozen=True)
class Request:
    """One attempt at a job. `work` is a training method, or `sample`."""

    site: Site
    work: str
    parameters: int
    attempt: int = 1

    def __post_init__(self) -> None:
        if self._most_gpus and self._model_gb > self._most_gpus * self._room_gb:
            raise InputError(
                f"a model of {self.parameters / 1e9:.1f} billion parameters needs about "
                f"{self._model_gb:.0f} GB for `{self.work}`, more than {self._most_gpus} x "
                f"{self.site.gpu_memory_gb} GB of GPU can spare. Choose a smaller model or "
                "method, or correct gpus_per_node and gpu_memory_gb in slurm/config.yaml."
            )

    @property
    def gpus(self) -> int:
        wanted = math.ceil(self._model_gb * self._growth / self._room_gb)
        return min(self._most_gpus, max(1, wanted))

    @property
    def mem_mb(self) -> int:
        # Every process reads the stored weights, and a checkpoint passes through the host.
        reading = max(1, self.gpus) * (_HOST_BASE_GB + 2 * self.parameters / 1e9)
        return math.ceil(1000 * (reading + self._model_gb) * self._growth)

    def runtime(self, tokens: int) -> int:
        """Minutes. A job that the site's limit cuts short resumes in its next attempt."""
        cost = _COSTS[self.work]
        flops = cost.flops_per_parameter * self.parameters * tokens
        # A second GPU is not counted on to save time.
        minutes = _START_MINUTES + flops / (cost.gpu_flops if self.gpus else _CPU_FLOPS) / 60
        return min(self.site.max_runtime, math.ceil(minutes) << (self.attempt - 1))

    @property
    def _most_gpus(self) -> int:
        """Only full fine-tuning shards the model, so nothing else gains room from a second GPU."""
        return self.site.gpus_per_node if self.work == "full" else min(1, self.site.gpus_per_node)

    @property
    def _room_gb(self) -> float:
        return max(self.site.gpu_memory_gb - _ACTIVATIONS_GB, self.site.gpu_memory_gb / 2)

    @property
    def _model_gb(self) -> float:
        return _COSTS[self.work].bytes_per_parameter * self.parameters / 1e9

    @property
    def _growth(self) -> float:
        return _GROWTH ** (self.attempt - 1)


@cache
def count_parameters(folder: Path) -> int:
    """From the headers of a model's files, without reading its weights."""
    count = 0
    for file in folder.glob("*.safetensors"):
        with safe_open(file, "numpy") as tensors:
            names = tensors.keys()
            count += sum(math.prod(tensors.get_slice(name).get_shape()) for name in names)
    return count
