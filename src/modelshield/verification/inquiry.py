"""Gathering a suspect's testimony, from a file or by probing, and hearing it."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from modelshield.detection.docket import Docket
from modelshield.detection.lineup import answers_by_question, line_up, match_key
from modelshield.detection.paper import Contrast, draw_scores, ks_test
from modelshield.detection.scores import Length
from modelshield.detection.verdict import Verdict, hear
from modelshield.errors import InputError
from modelshield.models.interface import is_url
from modelshield.models.lengths import token_length
from modelshield.records.ledger import Row, read_ledger
from modelshield.records.pairs import Pair, read_answers, read_questions
from modelshield.records.testimony import Testimony, is_audit, read_audit
from modelshield.verification.live import Interviews
from modelshield.verification.options import Options

_FILE_ENDINGS = {".csv", ".json", ".jsonl", ".parquet", ".tsv", ".txt"}
_MOST_COINCIDENCES = 0.05

log = logging.getLogger(__name__)


def verify(ledger: Path | str, suspect: Path | str, options: Options | None = None) -> Verdict:
    """Test a model folder, Hub name, URL or file of answers. Bad input raises InputError."""
    ledger, suspect, options = Path(ledger), str(suspect), options or Options()
    rows = read_ledger(ledger)
    _require_client(ledger, rows, options.client)
    probes = [pair.question for pair in read_questions(options.probes)] if options.probes else None
    length = _length(options.tokenizer)
    controls = {"base": options.base, "legitimate": options.legitimate}
    files = {
        name: read_answers(Path(source), options.columns)
        for name, source in controls.items()
        if source and _is_file(source)
    }
    interviews = Interviews(ledger, rows, options)
    hearing = partial(hear, alpha=options.alpha, threshold=options.threshold, length=length)

    if not _is_file(suspect):
        _require_fresh(probes, rows, options)
        docket, testimony, verdict = interviews.examine(suspect, probes, hearing)
    elif Path(suspect).is_file() and is_audit(Path(suspect)):
        saved = read_audit(Path(suspect))
        terms, testimony = saved.terms, saved.testimony
        if probes or options.client not in (None, terms.client):
            raise InputError(f"{suspect} is a saved audit, whose client and probes are fixed")
        docket = Docket(terms.rows_of(rows), terms.client)
        if testimony.answers:
            _require_a_match(suspect, testimony, docket)
        alpha = options.alpha if "alpha" in options.model_fields_set else terms.alpha
        verdict = hearing(docket, testimony, alpha=alpha)
    else:
        _require_fresh(probes, rows, options)
        docket = Docket(rows, options.client)
        testimony = _from_file(Path(suspect), docket, probes, options)
        verdict = hearing(docket, testimony)

    answers = list(testimony.answers)
    for name, source in controls.items():
        if source and not verdict.paper:
            log.warning("--%s is not used: no answered row has watermark words.", name)
        elif source:
            asked = dict(zip(docket.questions, docket.rows, strict=True))
            questions = [
                asked[key].question for key in answers_by_question(answers) if key in asked
            ]
            control = (
                files[name]
                if name in files
                else interviews.ask(source, questions[: options.budget])
            )
            verdict.ks[name] = _contrast(docket, answers, control, length, source)
    return verdict


def _is_file(source: str) -> bool:
    path = Path(source)
    if is_url(source) or path.is_dir():
        return False
    return path.exists() or path.suffix.lower() in _FILE_ENDINGS


def _require_client(ledger: Path, rows: Sequence[Row], client: str | None) -> None:
    clients = {row.client for row in rows}
    if client is not None and client not in clients:
        some = ", ".join(map(repr, sorted(clients)[:10]))
        raise InputError(f"{ledger} has no row of the client {client!r}; it has {some}")


def _length(tokenizer: str | None) -> Length | None:
    if not tokenizer:
        return None
    from modelshield.models.hub import locate

    return token_length(locate(tokenizer))


def _require_fresh(probes: list[str] | None, rows: Sequence[Row], options: Options) -> None:
    """A few may coincide. To leave just those out would let later questions steer the bets."""
    if probes:
        keys = set(map(match_key, probes))
        shared = len(keys.intersection(match_key(row.question) for row in rows))
        if shared > _MOST_COINCIDENCES * len(keys):
            raise InputError(
                f"{options.probes}: {shared} of its {len(keys)} questions are in the ledger. "
                "Probes must be written without sight of it; for its own, leave --probes out."
            )


def _from_file(path: Path, docket: Docket, probes: list[str] | None, options: Options) -> Testimony:
    answers = read_answers(path, options.columns)
    if probes is not None:
        vouched = set(map(match_key, probes))
        if fresh := [pair for pair in answers if match_key(pair.question) in vouched]:
            return Testimony(fresh=fresh)
        raise InputError(f"{path}: none of its questions is in {options.probes}")
    # A large file would otherwise keep a second copy of every question in memory.
    copies = {key: key for key in docket.questions if isinstance(key, str)}
    for pair in answers:
        pair.question = copies.get(match_key(pair.question), pair.question)
    testimony = Testimony(answers)
    _require_a_match(str(path), testimony, docket)
    return testimony


def _require_a_match(source: str, testimony: Testimony, docket: Docket) -> None:
    answered = {match_key(pair.question) for pair in testimony.answers}
    own = (row for row in docket.ledger if row.client in docket.requests)
    unmatched = answered.difference(match_key(row.question) for row in own)
    if unmatched == answered:
        raise InputError(
            f"{source}: none of its questions is in the rows of the ledger to be tested. "
            "If they were written without sight of the ledger, name their file with --probes."
        )
    if unmatched:
        log.warning(
            "%s: %d of %d questions match no row to be tested, and are left out.",
            *(source, len(unmatched), len(answered)),
        )


def _contrast(
    docket: Docket, suspect: list[Pair], control: list[Pair], length: Length | None, source: str
) -> Contrast:
    """The paper's KS test, on the rows that both have answered."""
    both = answers_by_question(suspect), answers_by_question(control)
    shared = both[0].keys() & both[1].keys()
    rows = [row for row, key in zip(docket.rows, docket.questions, strict=True) if key in shared]
    if not rows:
        raise InputError(f"{source} answers none of the ledger's questions that the suspect does")
    own, other = (
        [scores[row.served] for row, scores in zip(rows, draw_scores(lineup, length), strict=True)]
        for lineup in (line_up(rows, answers) for answers in both)
    )
    return ks_test(own, other)
