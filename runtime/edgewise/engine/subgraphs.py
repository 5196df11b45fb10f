"""A graph inside a task: as the task's node, or called by the node's function."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from edgewise.engine.borrowed import Borrowed
from edgewise.engine.drivers import Work
from edgewise.engine.outputs import handed_up, input_writes
from edgewise.engine.restore import Saved, take_up
from edgewise.engine.signals import Paused
from edgewise.graph.commands import Command
from edgewise.graph.state import Writes, isolated

if TYPE_CHECKING:
    from edgewise.engine.scope import Scope


def run_inside(scope: Scope, writes: Writes) -> Work[None]:
    """Runs a graph within its caller's run, from its input or from where it was left."""
    assert scope.caller
    log, outer = scope.run.log, scope.caller.scope
    saved = scope.run.saved.pop(scope.path, None)
    scope.state = scope.keys.start()
    if not _resumed(scope, writes, saved):
        if log:
            log.enter(scope.path, [key for key, v in writes if outer.state.get(key) is v])
        if (saved or scope.caller.attempts) and scope.recorder and scope.recorder.borrowed:
            scope.recorder.borrowed.mark()
        yield from scope.start(writes)
    try:
        yield from scope.steps_to_rest()
    except Paused as pause:
        if pause.interrupts:
            scope.announce_pause(pause)
        raise
    if log:
        log.leave(scope.path)


def _resumed(scope: Scope, writes: Writes, saved: Saved | None) -> bool:
    """Takes up what was `saved`, unless the graph has to start from its top."""
    # A graph that a function calls is given copies.
    if scope.recorder is None or scope.journal is None or (scope.run.at_exit and not saved):
        if saved:
            take_up(scope, saved)
        return saved is not None
    borrowed = scope.recorder.borrowed = Borrowed(scope, writes)
    if saved is None:
        return False
    if not borrowed.write_back(saved):
        saved.start_over()
        return False
    take_up(scope, saved)
    borrowed.share_again(saved)
    return True


def run_subgraph(scope: Scope, input: Any) -> Work[Any]:
    """Runs a subgraph node, and gives what it wrote."""
    assert scope.caller
    outer, impure = scope.caller.scope.keys, scope.keys.impure
    ignored = input if outer.whole and isinstance(input, dict) else outer.fields
    writes = input_writes(scope.plan, input, ignored)
    if impure:
        writes = [(key, isolated(value) if key in impure else value) for key, value in writes]
    scope.journal = {}
    if (recorder := scope.caller.scope.recorder) and not (outer.whole or scope.keys.whole):
        recorder.lends(scope.caller)
    yield from run_inside(scope, writes)
    if outer.whole or scope.keys.whole:
        return scope.output()
    return Command(update=handed_up(scope.plan, outer, scope.state, scope.journal, dict(writes)))
