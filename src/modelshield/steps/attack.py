"""Apply one attack, at one ratio, to the thief's data."""

from pathlib import Path
from random import Random

from pydantic import Json

from modelshield.attacks import Attack
from modelshield.records import jsonl
from modelshield.records.pairs import Pair
from modelshield.streams import derive_seed


def run(corpus: Path, attack: Json[Attack], stream: str, output: Path) -> None:
    (ratio,) = attack.ratios
    random = Random(derive_seed("attack", stream))
    jsonl.write(output, attack.apply(jsonl.read(corpus, Pair), ratio, random))
