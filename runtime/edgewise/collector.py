"""Keeps the garbage collector out of work that makes many objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

MANY_OBJECTS = 20_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes many objects and no garbage; collections would double its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            if gc.get_count()[0] > MANY_OBJECTS and not gc.get_freeze_count():
                # This makes them old without the walk over all of them that is now overdue.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
