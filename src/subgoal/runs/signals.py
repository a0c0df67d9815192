"""Ctrl-C, a scheduler's SIGTERM and a closed terminal's SIGHUP all mean: save, and stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def on_stop(handler: Callable[[int, FrameType | None], object] = signal.default_int_handler) -> Iterator[None]:
    """By default each raises KeyboardInterrupt. Only the main thread can take signals."""
    in_main = threading.current_thread() is threading.main_thread()
    with ExitStack() as handlers:
        for stop in STOPS if in_main else ():
            if stop == signal.SIGINT or signal.getsignal(stop) != signal.SIG_IGN:  # as nohup leaves SIGHUP
                handlers.callback(signal.signal, stop, signal.signal(stop, handler) or signal.SIG_DFL)
        yield


@contextmanager
def deferred_stop() -> Iterator[threading.Event]:
    """Holds a stop back until the block ends. A second Ctrl-C goes through; a scheduler may repeat its signal."""
    stopped = threading.Event()

    def defer(*_: object) -> None:
        stopped.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with on_stop(defer):
        yield stopped
    if stopped.is_set():
        raise KeyboardInterrupt
