"""How every command talks: notes on standard error, and bad input as one message."""

import logging
import os
import sys
from collections.abc import Callable

from modelshield.errors import InputError


def run_command(command: Callable[[], None]) -> int:
    """The exit status: 0, 2 for bad input, or 130 after Ctrl-C."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "" if sys.stderr.isatty() else "1")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("modelshield").setLevel(logging.INFO)
    try:
        command()
    except (InputError, OSError) as error:
        print(f"modelshield: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
