"""Where a model behind an API is, and the key that may be sent there."""

import os
from dataclasses import dataclass, field
from typing import Annotated, Self
from urllib.parse import unquote, urlsplit

import msgspec
from pydantic import AfterValidator, Field

from modelshield.errors import InputError
from modelshield.models.interface import Role, is_url

KEY_VARIABLES: dict[Role, tuple[str, ...]] = {
    "victim": ("MODELSHIELD_VICTIM_KEY", "OPENAI_API_KEY"),
    "suspect": ("MODELSHIELD_SUSPECT_KEY",),
    "paraphraser": ("MODELSHIELD_PARAPHRASER_KEY",),
}
# A shorter key is a placeholder such as "EMPTY", and may well be a word of an answer.
_SHORTEST_SECRET = 12
_LONGEST_QUOTE = 300


class _Listed(msgspec.Struct):
    id: str


class _Listing(msgspec.Struct):
    data: list[_Listed]


def url_fault(url: str) -> str | None:
    """Why this cannot name a model. The answer never repeats the URL, which may hold a key."""
    try:
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query:
            return (
                "a model's URL is recorded, so it may hold no password or query; "
                "put the key in MODELSHIELD_VICTIM_KEY, or in its like for a SUSPECT or PARAPHRASER"
            )
        if is_url(url) and parts.hostname and parts.port != 0:
            return None
    except ValueError:
        pass
    return "a model's URL looks like https://host/v1#model-name"


def _fit_to_record(model: str) -> str:
    if is_url(model) and (fault := url_fault(model)):
        raise ValueError(fault)
    return model


# A folder, a Hub name or a URL, as a setting.
ModelName = Annotated[str, Field(min_length=1), AfterValidator(_fit_to_record)]


@dataclass(frozen=True)
class Endpoint:
    base: str
    model: str | None
    role: Role
    key: str = field(repr=False)

    @classmethod
    def parse(cls, url: str, role: Role) -> Self:
        if fault := url_fault(url):
            raise InputError(fault)
        base, _, model = url.partition("#")
        keys = (os.environ.get(variable, "").strip() for variable in KEY_VARIABLES[role])
        key = next(filter(None, keys), "")
        # An HTTP library would refuse it too, and quote it.
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"the {role}'s key has a line break or another odd character in it")
        base = base.rstrip("/").removesuffix("/chat/completions")
        return cls(base, unquote(model) or None, role, key)

    @property
    def authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def redact(self, text: str) -> str:
        return self._hide(text) if len(self.key) >= _SHORTEST_SECRET else text

    def _hide(self, text: str) -> str:
        return text.replace(self.key, "[key]") if self.key else text

    def explain(self, status: int, body: str) -> str:
        """A server's refusal, fit for the owner's log."""
        if status in (401, 403):
            # Servers quote parts of a key that they refuse, so none of their words are shown.
            variables = " or ".join(KEY_VARIABLES[self.role])
            return f"{self.base} refused access ({status}); set {variables} to a key that it takes"
        said = " ".join(self._hide(body).split())[:_LONGEST_QUOTE]
        return f"{self.base} answered {status}: {''.join(filter(str.isprintable, said))}"

    def only_model(self, listing: bytes) -> str:
        try:
            names = [model.id for model in msgspec.json.decode(listing, type=_Listing).data]
        except ValueError:
            names = []
        if len(names) != 1:
            listed = self.redact(", ".join(map(repr, sorted(names)))) or "none"
            raise InputError(f"name the model, as in {self.base}#NAME; the server lists {listed}")
        return names[0]
