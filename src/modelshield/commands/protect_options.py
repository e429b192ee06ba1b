"""The options of `modelshield protect`, and those that other commands share with it."""

import argparse
from pathlib import Path

from modelshield.commands.options import MODEL, add_columns, add_sampling


def add_protect_options(protect: argparse.ArgumentParser) -> None:
    protect.add_argument("--questions", type=Path, required=True, metavar="FILE")
    protect.add_argument("--victim", required=True, metavar="MODEL", help=MODEL)
    protect.add_argument("--ledger", type=Path, required=True, help="added to if it exists")
    protect.add_argument(
        "--output", type=Path, metavar="FILE", help="the served answers (default: standard output)"
    )
    add_marking(protect)
    protect.add_argument("--client", metavar="NAME", help="who asked (default: default)")
    add_sampling(protect, length="256")
    add_columns(protect, "question")
    protect.add_argument("--dry-run", action="store_true", help="only count requests and tokens")
    add_api_limits(protect)


def add_scheme(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    """Without a default, the scheme must be given."""
    parser.add_argument(
        "--scheme",
        required=default is None,
        metavar="NAME",
        help="""a name, or settings such as '{"name": "green-list", "bias": 3}'"""
        + (f" (default: {default})" if default else ""),
    )
    parser.add_argument(
        "--key",
        type=Path,
        metavar="FILE",
        help="a keyed scheme's secret, which marking makes if new",
    )
    parser.add_argument(
        "--sample", type=Path, metavar="FILE", help="the victim's unmarked answers, for cater"
    )


def add_marking(parser: argparse.ArgumentParser) -> None:
    add_scheme(parser, default="self-watermark")
    parser.add_argument("--instruction", help="1 to 6 of the paper's Table I, or your own text")
    parser.add_argument("--draws", type=int, metavar="K", help="replies drawn (default: 2)")
    parser.add_argument(
        "--no-structured",
        dest="structured",
        action="store_false",
        help="never ask an API for its answer and words as one JSON object",
    )


def add_api_limits(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for a model behind an API").add_argument
    add("--concurrency", type=int, metavar="N", help="requests at once (default: 8)")
    add("--requests-per-minute", type=float, metavar="N", help="(default: 3000)")
    add("--max-requests", type=int, metavar="N", help="stop after so many (default: no cap)")
    add("--max-total-tokens", type=int, metavar="N", help="stop before more (default: no cap)")
