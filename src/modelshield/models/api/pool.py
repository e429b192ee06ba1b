"""Running paid requests side by side, so that no way of stopping loses a reply in flight."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

log = logging.getLogger(__name__)


def side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], width: int, stop: threading.Event
) -> Iterator[tuple[int, Result]]:
    """Yield each item's index and result. A failure or a signal is raised after the last result.

    A new item starts only once the caller has taken a result, so at most `width` are ever unsaved.
    """
    waiting = enumerate(items)
    running: dict[Future[Result], int] = {}
    failure: BaseException | None = None
    with _signals_set(stop), ThreadPoolExecutor(width) as pool:
        while True:
            if not failure and not stop.is_set():
                for index, item in islice(waiting, width - len(running)):
                    running[pool.submit(work, item)] = index
            if not running:
                break
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                index = running.pop(future)
                if error := future.exception():
                    failure = failure or error
                else:
                    yield index, future.result()
    if stop.is_set():
        raise KeyboardInterrupt
    if failure:
        raise failure


@contextmanager
def _signals_set(stop: threading.Event) -> Iterator[None]:
    def note(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        log.warning("Saving the replies that are on their way. Ctrl-C again abandons them.")

    stop.clear()
    # Only the main thread gets signals.
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
