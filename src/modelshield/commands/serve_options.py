"""The options of `modelshield serve` and `modelshield keys`."""

import argparse
from pathlib import Path

from modelshield.commands.protect_options import add_marking


def add_serve_options(serve: argparse.ArgumentParser) -> None:
    add = serve.add_argument
    add("--victim", required=True, metavar="URL", help="as in https://host/v1#model-name")
    add("--ledger", type=Path, required=True, metavar="FOLDER", help="each worker adds a file")
    _add_key_file(serve)
    add("--host", metavar="ADDRESS", help="(default: 127.0.0.1)")
    add("--port", type=int, help="0 takes a free one (default: 8000)")
    add("--workers", type=int, metavar="N", help="processes (default: 1)")
    add_marking(serve)
    add("--twin-rate", type=float, metavar="R", help="the share that gets twins (default: 1)")
    add("--temperature", type=float, metavar="T", help="if a request states none (default: 1)")
    add("--min-temperature", type=float, metavar="T", help="the lowest allowed (default: 0)")
    add("--max-new-tokens", type=int, metavar="N", help="the most allowed (default: the victim's)")
    add("--max-request-bytes", type=int, metavar="N", help="(default: 4000000)")


def add_keys_options(keys: argparse.ArgumentParser) -> None:
    actions = keys.add_subparsers(dest="action", required=True, metavar="ACTION")
    issue = actions.add_parser("issue", help="Print a new key for a client.")
    revoke = actions.add_parser("revoke", help="Stop a client's keys from working.")
    revoke.add_argument("--id", dest="key_id", help="only this one, as `list` shows it")
    for action in (issue, revoke):
        action.add_argument("client", metavar="CLIENT")
    for action in (issue, revoke, actions.add_parser("list", help="Show all keys, by id.")):
        _add_key_file(action)


def _add_key_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keys",
        type=Path,
        default=Path("modelshield.keys"),
        metavar="FILE",
        help="the hashes of clients' keys (default: %(default)s)",
    )
