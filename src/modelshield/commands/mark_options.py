"""The options of `modelshield mark` and `modelshield claim`."""

import argparse
from pathlib import Path

from modelshield.ownership.names import DEFAULT_MARK, MARKS

_LOCAL = "a model folder or a Hugging Face Hub name, with safetensors weights"


def add_mark_options(mark: argparse.ArgumentParser) -> None:
    add = mark.add_argument
    add("--model", required=True, help=f"a causal language model: {_LOCAL}")
    add("--output", type=Path, required=True, metavar="DIR", help="a new folder for the model")
    add("--key", type=Path, required=True, metavar="FILE", help="a new file, to be kept secret")
    add("--mark", metavar="NAME", help=f"{', '.join(MARKS)} (default: {DEFAULT_MARK})")
    add("--bits", type=int, metavar="N", help="coins in the key (default: 128)")
    add("--steps", type=int, metavar="N", help="of training (default: the mark's own)")
    add("--learning-rate", type=float, metavar="R", help="(default: the mark's own)")
    add("--json", action="store_true", help="print the outcome as one object")


def add_claim_options(claim: argparse.ArgumentParser) -> None:
    add = claim.add_argument
    add("--key", type=Path, required=True, metavar="FILE", help="the file that `mark` wrote")
    add("--suspect", required=True, metavar="MODEL", help=_LOCAL)
    add("--alpha", type=float, metavar="A", help="the false-accusation rate (default: 1e-6)")
    add("--json", action="store_true", help="print the verdict as one object")
