"""Set a thief's and its base model's answers against the served replies, for Figure 11."""

from pathlib import Path

from modelshield.detection.scores import Answers
from modelshield.evaluation.bertscore import bertscores
from modelshield.evaluation.findings import Likeness
from modelshield.evaluation.reference import first_answers, some_questions
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.steps.fetch_model import read_fetched
from modelshield.steps.lengths import read_length


def run(
    ledger: Path,
    base: Path,
    imitation: Path,
    model: Path,
    rows: int,
    output: Path,
    layer: int | None = None,
    tokenizer: Path | None = None,
) -> None:
    replies = {row.question: row.reply for row in read_ledger(ledger)}
    answers = {"base": first_answers(base), "imitation": first_answers(imitation)}
    chosen = [
        (role, answered[question], replies[question])
        for role, answered in answers.items()
        for question in some_questions(replies.keys() & answered.keys(), rows)
    ]
    pairs = [(answer, reply.answer) for _, answer, reply in chosen]
    found = bertscores(read_fetched(model).folder, pairs, layer)
    length = read_length(tokenizer)
    jsonl.write(
        output,
        [
            Likeness(role, *alike, Answers([answer], length).score(reply.words or ()))
            for (role, answer, reply), alike in zip(chosen, found, strict=True)
        ],
    )
