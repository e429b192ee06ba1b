"""Make a ledger's secret key, unless its file is there already."""

from pathlib import Path

from modelshield.keyed.keys import make_key, read_key


def run(output: Path) -> None:
    make_key(output)
    read_key(output)  # A file that the user gave is checked before any model loads.
