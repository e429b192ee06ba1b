"""The options of `modelshield detect`."""

import argparse
from pathlib import Path

from modelshield.commands.options import add_columns
from modelshield.commands.protect_options import add_scheme


def add_detect_options(detect: argparse.ArgumentParser) -> None:
    add = detect.add_argument
    add("--texts", type=Path, required=True, metavar="FILE", help="with their questions, if known")
    add_scheme(detect)
    add("--tokenizer", metavar="MODEL", help="the victim's folder or Hub name, for a logits scheme")
    add("--client", metavar="NAME", help="who was served, for dawn (default: default)")
    add("--alpha", type=float, metavar="A", help="the false-accusation rate (default: 1e-6)")
    add("--json", action="store_true", help="print the verdicts as one object")
    add("--text-column", "--answer-column", metavar="NAME", help="if it has an unusual name")
    add_columns(detect, "question")
