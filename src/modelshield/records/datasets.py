"""A set of questions, from a file or from the Hugging Face Hub."""

import logging
from pathlib import Path
from typing import Self

from pydantic import PositiveInt, model_validator

from modelshield.errors import InputError
from modelshield.records.pairs import Columns, Pair, pairs_from_rows, read_questions
from modelshield.settings import Name, Settings
from modelshield.streams import digest

log = logging.getLogger(__name__)


class Source(Settings):
    file: Path | None = None
    hub: str | None = None
    # A file of the Hub data set, for those that have several or only a loading script.
    hub_file: str | None = None
    split: str = "train"
    columns: Columns = Columns()
    limit: PositiveInt | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.file is None) == (self.hub is None):
            raise ValueError("give either `file` or `hub`")
        return self

    def load(self) -> list[Pair]:
        """Distinct questions in the source's order. A higher limit keeps those of a lower one."""
        pairs = read_questions(self.file, self.columns) if self.file else self._download()
        distinct: dict[str, Pair] = {}
        for pair in pairs:
            distinct.setdefault(pair.question, pair)
        chosen = set(sorted(distinct, key=digest)[: self.limit])
        log.info(
            "%d rows, %d distinct questions, %d chosen", len(pairs), len(distinct), len(chosen)
        )
        return [pair for question, pair in distinct.items() if question in chosen]

    def size(self) -> int | None:
        """How many questions there are at most, if that is known without a download."""
        return len(self.load()) if self.file and self.file.is_file() else self.limit

    def _download(self) -> list[Pair]:
        from datasets import load_dataset
        from huggingface_hub import hf_hub_download

        source = str(self.hub)
        try:
            if self.hub_file:
                file = hf_hub_download(source, self.hub_file, repo_type="dataset")
                return read_questions(Path(file), self.columns)
            return pairs_from_rows(load_dataset(source, split=self.split), source, self.columns)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"cannot load {source} from the Hub: {error}") from None


class Dataset(Source):
    name: Name
