"""Putting questions to live models, so that an interrupted audit goes on where it stopped."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import median_high
from typing import cast

import msgspec
from filelock import FileLock

from modelshield.detection.docket import Docket
from modelshield.detection.probes import fresh_probes, plan_probes
from modelshield.detection.verdict import Verdict
from modelshield.errors import InputError
from modelshield.fingerprints import folder_digest
from modelshield.models.interface import ApiLimits, Reader, is_url
from modelshield.models.journaled import JournaledModel
from modelshield.probing import Probe, probe
from modelshield.records import jsonl
from modelshield.records.journal import Journal
from modelshield.records.ledger import Row
from modelshield.records.pairs import Pair
from modelshield.records.testimony import Audit, Terms, Testimony
from modelshield.streams import digest
from modelshield.verification.audit import audit
from modelshield.verification.options import Options

_LONGEST_PROBE = 512

log = logging.getLogger(__name__)


class Interviews:
    def __init__(self, ledger: Path, rows: Sequence[Row], options: Options) -> None:
        self._ledger = ledger.resolve()
        self._rows = rows
        self._options = options
        audits = self._ledger.with_name(f"{self._ledger.name}.audits")
        self.saved = options.save or audits / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.json"

    def examine(
        self, suspect: str, probes: list[str] | None, hear: Callable[[Docket, Testimony], Verdict]
    ) -> tuple[Docket, Testimony, Verdict]:
        """Probe with the ledger's questions, or with `probes`, and save what the suspect said."""
        options = self._options
        if self.saved.exists():
            raise InputError(
                f"{self.saved} exists. Give it as --suspect, or --save under a new name."
            )
        with self._open(suspect, probes) as (model, journal):
            # A resumed audit is the same game, so rows that were served since stay out of it.
            cutoff = journal.keep("cutoff", msgspec.to_builtins(self._cutoff()))
            terms = Terms(msgspec.convert(cutoff, datetime | int), options.client, options.alpha)
            self._rows = terms.rows_of(self._rows)
            docket = Docket(self._rows, options.client)
            if probes is None:
                plan = plan_probes(docket, options.budget)
                log.warning(
                    "Sending up to %d of your clients' questions to %s.", len(plan), suspect
                )
                reader = None if is_url(suspect) else cast(Reader, model.model)
                testimony, verdict = audit(docket, plan, model, reader, self._settings(), hear)
            else:
                safe = fresh_probes(probes, docket.ledger)
                if quoting := len(set(probes)) - len(safe):
                    log.warning("%d probes quote a reply in the ledger, and are not sent.", quoting)
                answers = probe(model, safe[: options.budget], self._settings(), "audit")
                testimony = Testimony(fresh=answers)
                verdict = hear(docket, testimony)
            jsonl.append(self.saved, [Audit(terms, testimony)])
        log.info("The suspect's answers are saved in %s.", self.saved)
        verdict.answers_file = str(self.saved)
        return docket, testimony, verdict

    def ask(self, control: str, questions: Sequence[str]) -> list[Pair]:
        log.warning("Sending %d of your clients' questions to %s.", len(questions), control)
        with self._open(control, questions) as (model, _):
            return probe(model, questions, self._settings(), "control")

    def _settings(self) -> Probe:
        """Unless told otherwise, a suspect may say as much as the victim usually could."""
        given = self._options.model_dump(include=set(Probe.model_fields), exclude_unset=True)
        lengths = [(row.settings or {}).get("max_new_tokens") for row in self._rows]
        if usable := [n for n in lengths if isinstance(n, int) and n > 0]:
            given.setdefault("max_new_tokens", min(median_high(usable), _LONGEST_PROBE))
        return Probe(**given)

    def _cutoff(self) -> datetime | int:
        times = [row.answered_at for row in self._rows if row.answered_at]
        return max(times) if times else len(self._rows)

    @contextmanager
    def _open(
        self, name: str, questions: Sequence[str] | None
    ) -> Iterator[tuple[JournaledModel, Journal]]:
        options = self._options
        weights = not is_url(name) and Path(name).is_dir() and folder_digest(Path(name))
        game = digest(str(self._ledger), name, weights, questions, options.client, options.budget)
        path = self.saved.with_name(f".{game}.journal")
        limits = ApiLimits(**options.model_dump(include=set(ApiLimits.model_fields)))
        with FileLock(path.with_suffix(".lock")):
            journal = Journal(path)
            yield JournaledModel(name, journal, "suspect", limits), journal
            path.unlink(missing_ok=True)
