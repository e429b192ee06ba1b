"""Gathering a suspect's testimony, from a file or by probing, and hearing it."""

from collections.abc import Sequence
from pathlib import Path

from modelshield.detection.docket import Docket
from modelshield.detection.lineup import answers_by_question, match_key
from modelshield.detection.paper import Contrast, ks_test
from modelshield.detection.scores import Answers, Length
from modelshield.detection.verdict import Verdict, hear
from modelshield.errors import InputError
from modelshield.models.interface import is_url
from modelshield.models.lengths import token_length
from modelshield.records.ledger import Row, read_ledger
from modelshield.records.pairs import Pair, read_answers, read_questions
from modelshield.records.testimony import Testimony, read_testimony
from modelshield.verification.live import Interviews
from modelshield.verification.options import Options

_FILE_ENDINGS = {".csv", ".json", ".jsonl", ".parquet", ".tsv", ".txt"}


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

    if _is_file(suspect):
        docket, saved = Docket(rows, options.client), None
        rounds = _from_file(Path(suspect), docket, probes, options)
    else:
        docket, rounds, saved = interviews.examine(suspect, probes)
    verdict = hear(docket, rounds, options.alpha, options.threshold, length)
    verdict.answers_file = str(saved) if saved else None

    answers = [pair for part in rounds for pair in part.answers]
    for name, source in controls.items():
        if source and verdict.paper:
            asked = {match_key(row.question): row.question for row in docket.rows}
            questions = [asked[key] for key in answers_by_question(answers) if key in asked]
            control = files[name] if name in files else interviews.ask(source, questions)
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


def _from_file(
    path: Path, docket: Docket, probes: list[str] | None, options: Options
) -> list[Testimony]:
    rounds = read_testimony(path, options.columns)
    if probes is not None:
        vouched = set(map(match_key, probes))
        answers = (pair for part in rounds for pair in (*part.answers, *part.fresh))
        fresh = [pair for pair in answers if match_key(pair.question) in vouched]
        if not fresh:
            raise InputError(f"{path}: none of its questions is in {options.probes}")
        return [Testimony(fresh=fresh)]
    answered = {match_key(pair.question) for part in rounds for pair in part.answers}
    asked = (match_key(row.question) for row in docket.ledger if docket.covers(row))
    if answered.isdisjoint(asked) and not any(part.fresh for part in rounds):
        raise InputError(
            f"{path}: none of its questions is in the rows of the ledger to be tested. "
            "If they were written without sight of the ledger, name their file with --probes."
        )
    return rounds


def _contrast(
    docket: Docket, suspect: list[Pair], control: list[Pair], length: Length | None, source: str
) -> Contrast:
    """The paper's KS test, on the rows that both have answered."""
    both = answers_by_question(suspect), answers_by_question(control)
    shared = [
        (row.reply.words or (), question)
        for row, question in zip(docket.rows, docket.questions, strict=True)
        if question and docket.covers(row) and all(question in answers for answers in both)
    ]
    if not shared:
        raise InputError(f"{source} answers none of the ledger's questions that the suspect does")
    own, other = (
        [Answers(answers[question], length).score(words) for words, question in shared]
        for answers in both
    )
    return ks_test(own, other)
