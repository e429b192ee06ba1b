"""Score a suspect's answers against the served watermark words, as the paper does."""

from pathlib import Path

from modelshield.detection.findings import Scores
from modelshield.detection.lineup import answers_by_question, match_key
from modelshield.detection.scores import Answers, Corpus, word_sets
from modelshield.models.lengths import token_length
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair
from modelshield.steps.fetch_model import read_fetched


def run(
    ledger: Path,
    answers: Path,
    questions: Path,
    unmarked: Path,
    output: Path,
    tokenizer: Path | None = None,
) -> None:
    rows = read_ledger(ledger)
    answered = answers_by_question(jsonl.read(answers, Pair))
    length = token_length(Path(read_fetched(tokenizer).folder)) if tokenizer else None
    references = _answers(questions)
    corpus = Corpus(references or _answers(unmarked))
    scores: dict[str, list[float]] = {}
    has_words = any(draw.words for row in rows for draw in row.draws)
    # An API can leave a question unanswered.
    for row in [row for row in rows if has_words and match_key(row.question) in answered]:
        texts = Answers(answered[match_key(row.question)], length)
        for name, listed in word_sets(row.reply.words or [], row.question, corpus).items():
            scores.setdefault(name, []).append(texts.score(listed))
    rare_in = "the data set's reference answers" if references else "the victim's unmarked answers"
    jsonl.write(output, [Scores(scores, rare_in)])


def _answers(path: Path) -> list[str]:
    return [pair.answer for pair in jsonl.read(path, Pair) if pair.answer]
