"""A graph inside a task: as the task's node, or called by the node's function."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from edgewise.engine.drivers import Work
from edgewise.engine.outputs import handed_up, input_writes
from edgewise.engine.restore import take_up
from edgewise.graph.commands import Command
from edgewise.graph.state import Writes, isolated

if TYPE_CHECKING:
    from edgewise.engine.scope import Scope


def run_inside(scope: Scope, writes: Writes) -> Work[None]:
    """Runs a graph within its caller's run, from its input or from where it was left."""
    assert scope.caller
    log, outer = scope.run.log, scope.caller.scope
    if saved := scope.run.saved.pop(scope.path, None):
        take_up(scope, saved)
        if scope.journal is not None:
            _share_again(scope, writes, saved.altered)
    else:
        if log:
            log.enter(scope.path, [key for key, v in writes if outer.state.get(key) is v])
        scope.state = scope.keys.start()
        yield from scope.start(writes)
    yield from scope.steps_to_rest()
    if log:
        log.leave(scope.path)


def _share_again(scope: Scope, writes: Writes, altered: Collection[str]) -> None:
    """Values that the two graphs shared were restored apart; a change in place must reach both."""
    assert scope.caller and scope.journal is not None
    outer = scope.caller.scope.state
    for key, value in writes:
        shared = outer.get(key) is value and key not in scope.keys.reducers
        if shared and key not in scope.journal and key in scope.state:
            if key not in altered or scope.state[key] == value:
                scope.state[key] = value
            else:
                outer[key] = scope.state[key]


def run_subgraph(scope: Scope, input: Any) -> Work[Any]:
    """Runs a subgraph node, and gives what it wrote."""
    assert scope.caller
    outer, impure = scope.caller.scope.keys, scope.keys.impure
    ignored = input if outer.whole and isinstance(input, dict) else outer.fields
    writes = input_writes(scope.plan, input, ignored)
    if impure:
        writes = [(key, isolated(value) if key in impure else value) for key, value in writes]
    scope.journal = {}
    yield from run_inside(scope, writes)
    if outer.whole or scope.keys.whole:
        return scope.output()
    return Command(update=handed_up(scope.plan, outer, scope.state, scope.journal, dict(writes)))
