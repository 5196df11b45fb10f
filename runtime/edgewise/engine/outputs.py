"""Turns what a node returned, or a caller passed in, into writes and hops."""

from __future__ import annotations

import operator
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from edgewise.engine.signals import ToParent
from edgewise.errors import InvalidUpdateError, did_you_mean
from edgewise.graph.commands import Command, Overwrite, Send, as_overwrite
from edgewise.graph.reducers import add_messages, append
from edgewise.graph.routes import Plan, goto_hops
from edgewise.graph.schema import WHOLE
from edgewise.graph.state import Keys, State, Writes, pairs_of
from edgewise.trace.records import Hop

if TYPE_CHECKING:
    from edgewise.engine.task import Task

# The writes to each key of a subgraph; `None` once its value has been replaced whole.
Journal = dict[str, list[Any] | None]


def checked_writes(
    plan: Plan, update: Any, who: str, place: str = "", ignored: Collection[str] = ()
) -> list[tuple[str, Any]]:
    """The writes in an update. A key that the state lacks is an error, unless it is `ignored`."""
    if plan.keys.whole and isinstance(update, dict) and update.keys() != {WHOLE}:
        return [(WHOLE, update)]
    if type(update).__module__ == "langgraph.types":
        name = type(update).__name__
        raise InvalidUpdateError(f"{who} gave LangGraph's {name}. Import it from edgewise.{place}")
    pairs = () if update is None else pairs_of(update)
    if pairs is None:
        raise InvalidUpdateError(
            f"{who} gave a {type(update).__name__}, not a dict of the keys to update.{place}"
        )
    fields, writes = plan.keys.fields, []
    for key, value in pairs:
        if key in fields:
            writes.append((key, value))
        elif key not in ignored:
            raise InvalidUpdateError(
                f'{who} wrote "{key}", which {plan.state.cls.__name__} does not have.'
                f"{did_you_mean(str(key), fields)}{place}"
            )
    return writes


def input_writes(plan: Plan, input: Any, ignored: Collection[str] = ()) -> list[tuple[str, Any]]:
    """What an input writes. Keys outside the input schema are left out."""
    keys = plan.keys
    writes = checked_writes(plan, input, "The input", ignored=ignored)
    if not isinstance(input, dict):
        # An instance holds its defaults, which are there already as starting values.
        start = {key: v for key, v in keys.start().items() if keys.fields[key].default}
        writes = [(key, v) for key, v in writes if key not in start or start[key] != v]
    return [write for write in writes if write[0] in plan.input.fields]


def read_output(task: Task, output: Any, source: str) -> tuple[Writes, list[Hop]]:
    """The writes and the `goto` hops of an update, a `Command`, a `Send` or a list of them."""
    plan, function = task.scope.plan, task.plan.function
    several = type(output) in (list, tuple) and any(isinstance(o, Command | Send) for o in output)
    writes: list[tuple[str, Any]] = []
    gotos: list[Any] = []
    for item in output if several else [output]:
        if isinstance(item, Send):
            item = Command(goto=item)
        if isinstance(item, Command):
            if item.graph is not None:
                if item.graph != Command.PARENT or task.scope.caller is None:
                    raise InvalidUpdateError(
                        f"{task.title} gave a Command for a parent graph that it lacks."
                    )
                raise ToParent(replace(item, graph=None), source)
            gotos += item.goto if isinstance(item.goto, list | tuple | set) else [item.goto]
            item = item.update
            if item and plan.keys.whole:
                raise InvalidUpdateError(
                    f"{task.title} gave Command(update=...), but a state that is a plain dict has"
                    " no keys to update. Return the whole dict, or declare a TypedDict."
                )
        if type(item) is dict and item and item.keys() <= plan.keys.fields.keys():
            writes += item.items()
        elif item is not None:
            writes += checked_writes(plan, item, task.title, function.place if function else "")
    return writes, goto_hops(source, gotos, plan.nodes, task.title, function)


def shown(writes: Writes) -> Any:
    """Writes as the `updates` stream shows them: a dict, or several if a key repeats."""
    update = dict(writes)
    if WHOLE in update:
        return update[WHOLE]
    return (update or None) if len(update) == len(writes) else [dict([write]) for write in writes]


def add_to_journal(journal: Journal, writes: Writes) -> None:
    for key, value in writes:
        entries = journal.setdefault(key, [])
        if type(as_overwrite(value)) is Overwrite:
            journal[key] = None
        elif entries is not None:
            entries.append(value)


def handed_up(
    inner: Plan, outer: Keys, state: State, journal: Journal, given: Mapping[str, Any]
) -> Writes:
    """What a subgraph wrote, as writes to its parent.

    Where both have a reducer and the subgraph began from the parent's value, its final value would
    repeat that beginning; there the parent gets each write instead.
    """
    writes: list[tuple[str, Any]] = []
    for key, entries in journal.items():
        if key not in inner.output.fields or key not in outer.fields or key not in state:
            continue
        reducer = outer.reducers.get(key)
        if reducer is None or key not in inner.keys.reducers or key not in given:
            writes.append((key, state[key]))
        elif entries is None:
            writes.append((key, Overwrite(state[key])))
        elif reducer in (append, add_messages, operator.add) and {list} == set(map(type, entries)):
            writes.append((key, [item for entry in entries for item in entry]))
        else:
            writes += [(key, entry) for entry in entries]
    return writes
