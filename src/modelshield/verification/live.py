"""Putting questions to live models, so that an interrupted audit goes on where it stopped."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

from filelock import FileLock

from modelshield.detection.docket import Docket
from modelshield.detection.probes import fresh_probes, plan_probes
from modelshield.errors import InputError
from modelshield.fingerprints import folder_digest
from modelshield.models.interface import ApiLimits, Reader, is_url
from modelshield.models.journaled import JournaledModel
from modelshield.probing import Probe, probe
from modelshield.records import jsonl
from modelshield.records.journal import Journal
from modelshield.records.ledger import Row
from modelshield.records.pairs import Pair
from modelshield.records.testimony import Testimony
from modelshield.streams import digest
from modelshield.verification.audit import audit
from modelshield.verification.options import Options

log = logging.getLogger(__name__)


class Interviews:
    def __init__(self, ledger: Path, rows: list[Row], options: Options) -> None:
        self._ledger = ledger.resolve()
        self._rows = rows
        self._options = options
        audits = self._ledger.with_name(f"{self._ledger.name}.audits")
        self._save = options.save or audits / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.jsonl"

    def examine(
        self, suspect: str, probes: list[str] | None
    ) -> tuple[Docket, list[Testimony], Path]:
        """Probe with the ledger's questions, or with `probes`, and save what the suspect said."""
        options = self._options
        if self._save.exists():
            raise InputError(
                f"{self._save} exists. Give it as --suspect, or --save under a new name."
            )
        with self._open(suspect, probes) as (model, journal):
            docket = Docket(self._as_at_the_start(journal), options.client)
            if probes is None:
                plan = plan_probes(docket, options.budget)
                log.warning(
                    "Sending up to %d of your clients' questions to %s.", len(plan), suspect
                )
                reader = None if is_url(suspect) else cast(Reader, model.model)
                rounds = audit(docket, plan, model, reader, self._settings(), options.alpha)
            else:
                safe = fresh_probes(probes, docket.ledger)
                if quoting := len(set(probes)) - len(safe):
                    log.warning("%d probes quote a reply in the ledger, and are not sent.", quoting)
                answers = probe(model, safe[: options.budget], self._settings(), "audit")
                rounds = [Testimony(fresh=answers)]
            jsonl.append(self._save, rounds)
        log.info("The suspect's answers are saved in %s.", self._save)
        return docket, rounds, self._save

    def ask(self, control: str, questions: Sequence[str]) -> list[Pair]:
        log.warning("Sending %d of your clients' questions to %s.", len(questions), control)
        with self._open(control, questions) as (model, _):
            return probe(model, questions, self._settings(), "control")

    def _settings(self) -> Probe:
        """Unless told otherwise, a suspect may say as much as the victim could."""
        given = self._options.model_dump(include=set(Probe.model_fields), exclude_unset=True)
        victims = (self._rows[-1].settings or {}).get("max_new_tokens")
        return Probe(**({"max_new_tokens": victims} if victims else {}) | given)

    def _as_at_the_start(self, journal: Journal) -> list[Row]:
        """A resumed audit is the same game, so rows that were served since then stay out of it."""
        latest = max((row.answered_at for row in self._rows if row.answered_at), default=None)
        if latest is None:
            return self._rows[: journal.keep("rows", len(self._rows))]
        latest = datetime.fromisoformat(journal.keep("latest", latest.isoformat()))
        return [row for row in self._rows if row.answered_at and row.answered_at <= latest]

    @contextmanager
    def _open(
        self, name: str, questions: Sequence[str] | None
    ) -> Iterator[tuple[JournaledModel, Journal]]:
        options = self._options
        weights = not is_url(name) and Path(name).is_dir() and folder_digest(Path(name))
        game = digest(str(self._ledger), name, weights, questions, options.client, options.budget)
        path = self._save.with_name(f".{game}.journal")
        limits = ApiLimits(**options.model_dump(include=set(ApiLimits.model_fields)))
        with FileLock(path.with_suffix(".lock")):
            journal = Journal(path)
            yield JournaledModel(name, journal, "suspect", limits), journal
            path.unlink(missing_ok=True)
