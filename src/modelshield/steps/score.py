"""Score a suspect's answers against the served watermark words, as the paper does."""

from pathlib import Path

from modelshield.detection.findings import Scores
from modelshield.detection.lineup import answers_by_question, match_key
from modelshield.detection.scores import Answers, Corpus, word_sets
from modelshield.evaluation.recall import word_recall
from modelshield.evaluation.reference import read_reference
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair
from modelshield.steps.lengths import read_length


def run(
    ledger: Path,
    answers: Path,
    questions: Path,
    unmarked: Path,
    output: Path,
    tokenizer: Path | None = None,
) -> None:
    rows = read_ledger(ledger)
    scores = Scores({})
    if any(draw.words for row in rows for draw in row.draws):
        answered = answers_by_question(jsonl.read(answers, Pair))
        length = read_length(tokenizer)
        corpus = Corpus(read_reference(questions, unmarked).answers.values())
        # An API can leave a question unanswered.
        heard = [(row, said) for row in rows if (said := answered.get(match_key(row.question)))]
        for row, said in heard:
            texts = Answers(said, length)
            for name, listed in word_sets(row.reply.words or [], row.question, corpus).items():
                scores.by_word_set.setdefault(name, []).append(texts.score(listed))
                scores.word_counts.setdefault(name, []).append(len(listed))
        scores.recall = word_recall((row.reply.words or [], said) for row, said in heard)
    jsonl.write(output, [scores])
