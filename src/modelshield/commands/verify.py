"""`modelshield verify`."""

from pathlib import Path

import msgspec
from pydantic import NonNegativeFloat

from modelshield.commands.checked import from_options
from modelshield.detection.lineup import match_key
from modelshield.detection.probes import safe_questions
from modelshield.detection.settings import DEFAULT_ALPHA, PAPER_THRESHOLD, Level
from modelshield.detection.verdict import Verdict, judge
from modelshield.errors import InputError
from modelshield.models.journaled import open_model
from modelshield.models.lengths import token_length
from modelshield.probing import Probe, probe
from modelshield.records.ledger import Row, read_ledger
from modelshield.records.pairs import Columns, Pair, read_answers
from modelshield.report.numbers import format_p
from modelshield.settings import Settings

_FILE_ENDINGS = {".csv", ".json", ".jsonl", ".parquet", ".tsv", ".txt"}


class _Levels(Settings):
    alpha: Level = DEFAULT_ALPHA
    threshold: NonNegativeFloat = PAPER_THRESHOLD


def run(
    ledger: Path,
    suspect: str,
    client: str | None = None,
    alpha: float | None = None,
    json: bool = False,
    threshold: float | None = None,
    tokenizer: str | None = None,
    question_column: str | None = None,
    answer_column: str | None = None,
    **probing: object,
) -> None:
    levels = from_options(_Levels, alpha=alpha, threshold=threshold)
    rows = read_ledger(ledger)
    own = [row for row in rows if client in (None, row.client)]
    if not own:
        clients = ", ".join(map(repr, sorted({row.client for row in rows})[:10]))
        raise InputError(f"{ledger} has no row of the client {client!r}; it has {clients}")
    length = None
    if tokenizer:
        from modelshield.models.hub import locate

        length = token_length(locate(tokenizer))

    path = Path(suspect)
    if not path.is_dir() and (path.exists() or path.suffix.lower() in _FILE_ENDINGS):
        answers = read_answers(path, Columns(question=question_column, answer=answer_column))
        _require_a_match(path, answers, own)
    else:
        victim_length = (own[-1].settings or {}).get("max_new_tokens")
        settings = from_options(Probe, **{"max_new_tokens": victim_length} | probing)
        answers = probe(
            open_model(suspect, "suspect"), safe_questions(rows, client), settings, "verify"
        )

    verdict = judge(
        rows, answers, alpha=levels.alpha, client=client, threshold=levels.threshold, length=length
    )
    print(msgspec.json.encode(verdict).decode() if json else _in_words(verdict))


def _require_a_match(path: Path, answers: list[Pair], rows: list[Row]) -> None:
    answered = {match_key(pair.question) for pair in answers}
    if not any(match_key(row.question) in answered for row in rows):
        raise InputError(f"{path}: none of its questions is in the rows of the ledger to be tested")


def _in_words(verdict: Verdict) -> str:
    meaning = {
        "imitation": "The suspect depends on replies that were served"
        + (
            f" through {', '.join(map(repr, verdict.accused))}."
            if verdict.accused
            else ", but no one client's rows prove it alone."
        ),
        "no evidence": "These answers do not show that the suspect saw the served replies. "
        "That does not clear it.",
        "untestable": "Too few of the answered rows have twins that differ: "
        "no suspect could be caught at this level.",
    }
    lines = [
        f"Verdict: {verdict.verdict}. {meaning[verdict.verdict]}",
        f"p = {format_p(verdict.log10_p)} against a level of {verdict.alpha:g}, "
        f"from {verdict.rows:,} answered rows.",
    ]
    if paper := verdict.paper:
        lines.append(
            f"The paper's rapid test, which can accuse the innocent: p = "
            f"{format_p(paper.rapid_log10_p)} (WS {paper.ws:.3f}, threshold {paper.threshold:g})."
        )
    return "\n".join(lines)
