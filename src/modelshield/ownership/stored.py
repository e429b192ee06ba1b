"""A model on disk, which may be a stranger's. Nothing is unpickled, and none of its code runs."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from modelshield.errors import InputError
from modelshield.models.hub import locate

if TYPE_CHECKING:
    from modelshield.ownership.hosts.language import LanguageModel

_ADAPTER = "adapter_config.json"


class Stored:
    def __init__(self, model: str) -> None:
        self.name, self.folder = model, locate(model)
        self.is_adapter = (self.folder / _ADAPTER).exists()
        self.files = sorted(self.folder.glob("*.safetensors"))
        if not self.files:
            raise self._pickled()
        # Then the files do not hold the weights as they are.
        self.is_packed = self.is_adapter or bool(
            self._json("config.json").get("quantization_config")
        )

    def weights(self) -> Iterator[Tensor]:
        """Straight from the files, so that the architecture and the head do not matter."""
        if self.is_packed:
            yield from self.running().weights()
            return
        for path in self.files:
            try:
                with safe_open(path, "pt") as file:
                    yield from map(file.get_tensor, file.keys())
            except SafetensorError as error:
                raise InputError(f"{path} is not a safetensors file: {error}") from None

    def running(self, task: str = "language") -> "LanguageModel":
        if task != "language":
            raise InputError(f"this key's triggers are for {task}: claim its suspects from Python")
        # transformers is slow to import, and a mark in the weights is read without it.
        from modelshield.models.loading import load
        from modelshield.ownership.hosts.language import LanguageModel

        self._refuse_pickles()
        try:
            network, tokenizer = load(str(self.folder), torch.float32)
            if getattr(network, "is_quantized", False):
                network = network.dequantize(torch.float32)
        except (ImportError, NotImplementedError, RuntimeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot unpack the weights of {self.name}: {cause}") from None
        return LanguageModel(network, tokenizer)

    def _refuse_pickles(self) -> None:
        """Whatever it is told, transformers loads the files that a config or an index names."""
        if "configuration_files" in self._json("config.json"):
            raise InputError(
                f"the config of {self.name} defers to others, which could name a pickle: "
                "remove its `configuration_files`"
            )
        if self.is_adapter:
            named = ["adapter_model.safetensors"]
            base = Stored(str(self._json(_ADAPTER).get("base_model_name_or_path")))
            if base.is_adapter:
                raise InputError(f"the base of {self.name} is itself an adapter: merge them first")
            base._refuse_pickles()
        else:
            shards = self._json("model.safetensors.index.json").get("weight_map")
            named = list(shards.values()) if isinstance(shards, dict) else ["model.safetensors"]
            named += filter(None, [self._json("config.json").get("transformers_weights")])
        if any(self.folder / str(name) not in self.files for name in named):
            raise self._pickled()

    def _json(self, name: str) -> dict[str, Any]:
        path: Path = self.folder / name
        try:
            return dict(json.loads(path.read_bytes())) if path.exists() else {}
        except (ValueError, TypeError):
            raise InputError(f"{path} is not a JSON object") from None

    def _pickled(self) -> InputError:
        return InputError(
            f"{self.name} lacks its weights as safetensors. Files such as pytorch_model.bin are "
            "pickles, which can run code, so convert them first, in a sandbox."
        )
