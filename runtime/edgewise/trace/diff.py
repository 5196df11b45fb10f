"""Where two runs part, and how the states that they end in differ."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise, zip_longest
from operator import attrgetter
from typing import Any, Final

from edgewise.collector import collector_paused
from edgewise.graph.topology import Topology
from edgewise.trace.log import RunLog
from edgewise.trace.records import Crossing, owner_of
from edgewise.trace.store import RunRef, RunStore
from edgewise.trace.values import Value


class Absent(Enum):
    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT
LONGEST_SHOWN = 200

_identity = attrgetter("step", "source", "target", "kind", "label")


@dataclass(frozen=True, slots=True)
class Change:
    """A place such as `messages[2].content`, and the plain JSON that each run has there."""

    path: str
    a: Any
    b: Any


@dataclass(frozen=True, slots=True)
class Comparison:
    """After `shared` equal crossings comes `parting`; a run that ends there has `None` in it."""

    shared: int
    parting: tuple[Crossing | None, Crossing | None] | None
    changes: tuple[Change, ...]


@collector_paused()
def compare(store: RunStore, run_a: RunRef, run_b: RunRef) -> Comparison:
    (state_a, path_a), (state_b, path_b) = _outcome(store, run_a), _outcome(store, run_b)
    changes = tuple(differences(state_a, state_b))
    for shared, (a, b) in enumerate(zip_longest(path_a, path_b)):
        if a is None or b is None or _identity(a) != _identity(b):
            return Comparison(shared, (a, b), changes)
    return Comparison(len(path_a), None, changes)


def _outcome(store: RunStore, run: RunRef) -> tuple[dict[str, Any], list[Crossing]]:
    """Only this is kept of one log, so that the next can have its memory."""
    log = store.log(run)
    state = in_declared_order(store.topology(run), log.state())
    return {key: value.json() for key, value in state.items()}, path_taken(log)


def in_declared_order(topology: Topology, state: dict[str, Value]) -> dict[str, Value]:
    """A state in the order in which its keys are declared."""
    return {key.name: state[key.name] for key in topology.keys if key.name in state} | state


@collector_paused()
def path_taken(log: RunLog) -> list[Crossing]:
    """The crossings that count, in an order that does not depend on which parallel task won.

    That is the order of writes, with a subgraph's crossings ahead of its own node's.
    """
    crossings = [crossing for crossing in log.crossings if not crossing.superseded]
    if all(a.step < b.step and not (a.path or b.path) for a, b in pairwise(crossings)):
        return crossings
    return sorted(crossings, key=lambda crossing: (*place_of(crossing.task), (1,)))


def place_of(task: str) -> tuple[tuple[Any, ...], ...]:
    """What sorts tasks into the order of their writes."""
    path, _, local = task.rpartition("|")
    node, step, *index = local.split(":")
    sent = int(index[0]) if index and index[0].isdigit() else -1
    outer = (*place_of(owner_of(path)), (0, len(path), path)) if path else ()
    return (*outer, (int(step), sent, node))


def differences(a: Any, b: Any, path: str = "") -> Iterator[Change]:
    """The smallest parts in which two JSON values differ. `1` is not `true`."""
    if isinstance(a, dict) and isinstance(b, dict):
        for key in a | b:
            inner = f"{path}.{key}" if path else key
            yield from differences(a.get(key, ABSENT), b.get(key, ABSENT), inner)
    elif isinstance(a, list) and isinstance(b, list):
        for index, pair in enumerate(zip_longest(a, b, fillvalue=ABSENT)):
            yield from differences(pair[0], pair[1], f"{path}[{index}]")
    elif a != b or isinstance(a, bool) != isinstance(b, bool):
        yield Change(path, a, b)


def shown(value: Any) -> str:
    """One side of a change as a short line."""
    text = "nothing" if value is ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_SHOWN else text[: LONGEST_SHOWN - 1] + "…"
