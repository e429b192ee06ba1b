"""Finding a model's files: in a folder, or in the Hugging Face cache, downloading if need be."""

from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, LocalEntryNotFoundError

from modelshield.errors import InputError

# Hub repositories often hold the same weights in several more formats.
_NEEDED = ["*.json", "*.jinja", "*.txt", "*.model", "model*.safetensors", "adapter*.safetensors"]


def locate(model: str) -> Path:
    """The folder of a model that is named by path, by Hub name, or as `name@revision`."""
    if Path(model).is_dir():
        return Path(model)
    name, _, revision = model.partition("@")
    try:
        folder = snapshot_download(
            name, revision=revision or None, allow_patterns=_NEEDED, ignore_patterns=["*/*"]
        )
    except GatedRepoError:
        raise InputError(
            f"{name} is a gated model. Accept its licence at https://huggingface.co/{name}, "
            "then set HF_TOKEN to your access token or run `hf auth login`."
        ) from None
    except (HfHubHTTPError, LocalEntryNotFoundError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(
            f"{model} is neither a folder nor a model that the Hub gave us ({cause})"
        ) from None
    return Path(folder)
