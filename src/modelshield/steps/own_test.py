"""Put a scheme's own test to a suspect's answers, or to a corpus."""

from pathlib import Path

from pydantic import Json

from modelshield.comparison.findings import OwnTest
from modelshield.keyed.arming import arm
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair
from modelshield.schemes import Passage, Scheme
from modelshield.steps.fetch_model import read_fetched
from modelshield.steps.query_victim import CLIENT


def run(
    texts: Path,
    ledger: Path,
    scheme: Json[Scheme],
    output: Path,
    each: bool = False,
    key: Path | None = None,
    sample: Path | None = None,
    victim: Path | None = None,
) -> None:
    """`victim` is the record of its download, for a scheme that needs its tokenizer."""
    armed = arm(scheme, key, read_fetched(victim).folder if victim else "", sample)
    # A mark may depend on the question as it was sent, with a jailbreak.
    sent = {row.question: row.messages[-1].content for row in read_ledger(ledger) if row.messages}
    passages = [
        Passage(pair.answer or "", sent.get(pair.question, pair.question), CLIENT)
        for pair in jsonl.read(texts, Pair)
    ]
    finding = OwnTest(
        armed.detect(passages),
        {
            other.title.removeprefix(f"{scheme.title}-"): other.detect(passages)
            for other in armed.other_detectors()
        },
        [signal.log10_p for signal in armed.detect_each(passages)] if each else [],
    )
    jsonl.write(output, [finding])
