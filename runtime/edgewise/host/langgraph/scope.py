"""One call of one LangGraph graph, as the run log has it: a checkpoint is made from this."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from langgraph._internal._constants import TASKS
from langgraph.checkpoint.base import Checkpoint, empty_checkpoint
from langgraph.pregel._algo import PregelTaskWrites, apply_writes, increment
from langgraph.pregel._checkpoint import channels_from_checkpoint
from langgraph.types import Send

from edgewise.errors import InvalidUpdateError, ResumeError, did_you_mean
from edgewise.graph.schema import Field
from edgewise.graph.secret_keys import as_declared, holds_secret
from edgewise.graph.topology import START
from edgewise.host.langgraph.alone import Surroundings
from edgewise.host.langgraph.hops import (
    Writes,
    distinct,
    join_channel,
    router_hops,
    trigger_channel,
    triggers_of,
)
from edgewise.trace.log import RunLog
from edgewise.trace.records import (
    Crossing,
    Hop,
    Step,
    StepKind,
    Task,
    Waiting,
    prefix_of,
    rerouting,
    task_id,
)
from edgewise.trace.values import Value
from edgewise.trace.writer import RunWriter


@dataclass(frozen=True, slots=True)
class Result:
    """A task that has succeeded. `index` is its place among the step's `Send`s."""

    id: str
    node: str
    index: int | None
    hops: list[Hop]
    update: Writes = field(default_factory=list)


def secrets_in(graph: Any, writes: Iterable[tuple[str, Any]]) -> list[Any]:
    """The writes to keys that are declared to hold a `SecretStr`."""
    return as_declared(_secret_keys(graph.builder), writes)


@lru_cache(maxsize=256)
def _secret_keys(builder: Any) -> dict[str, Field]:
    hints = {key: channel.ValueType for key, channel in builder.channels.items()}
    return {key: Field(hint, None, None) for key, hint in hints.items() if holds_secret(hint)}


class Scope:
    """`triggers` are LangGraph's channels that say what runs next; `before` those of a step ago."""

    writer: RunWriter

    def __init__(self, path: str, graph: Any) -> None:
        self.path, self.graph = path, graph
        self.prefix = prefix_of(path)
        self.step = -1
        self.state: dict[str, Any] = {}
        self.triggers: dict[str, Any] = {}
        self.before: dict[str, Any] = {}
        self.ran: list[Result] = []
        self.due: list[tuple[str, int | None]] = []
        self.finished: dict[str, Result] = {}
        self.has_begun_step = True

    def inherit(self, log: RunLog, step: Step | None) -> None:
        """Starts from the end of an earlier call's step, or from where that call started."""
        self.state = restored(log.state(step) if step else log.starting_state())
        self.triggers = step.extra.restore() if step and step.extra else {}

    def attach(self, writer: RunWriter) -> None:
        """From here on its steps are stored. The log already holds its state."""
        self.writer = writer
        writer.adopt(self.path, self.state)

    def restore(self, log: RunLog) -> None:
        """Goes on from the log's last step at this path."""
        steps = log.steps_at(self.path)
        last = steps[-1]
        self.inherit(log, last)
        self.step = last.number
        earlier = [step.extra for step in steps if step.number == last.number - 1]
        self.before = earlier[-1].restore() if earlier and earlier[-1] else {}
        self.ran = [self._result(log.tasks[id]) for id in last.tasks]
        due = [log.tasks[id] for id in last.next]
        self.due = [(task.node.removeprefix(self.prefix), _index(task)) for task in due]
        for task in due:
            if task.status == "done":
                update = [(key, _live(key, value)) for key, value in task.update]
                self.finished[task.id] = replace(self._result(task), update=update)
        if self.graph and (gone := {node for node, _ in self.due} - self.graph.nodes.keys()):
            raise ResumeError(f"The run goes on at {self.prefix}{min(gone)}, which is gone.")

    def checkpoint(self) -> Checkpoint:
        """Each value is new to every node, so exactly those whose trigger is there will run."""
        sends = [Send(h.target, h.payload) for r in self.ran for h in r.hops if h.kind == "send"]
        return _checkpoint({**self.state, **copy.deepcopy(self.triggers), TASKS: sends})

    def advance(self, checkpoint: Checkpoint) -> None:
        """Stores the step that LangGraph has just applied."""
        values, keys = checkpoint["channel_values"], self.graph.builder.channels
        self.state = {
            key: values[key] if key in values else copy.copy(channel.get())
            for key, channel in keys.items()
            if key in values or channel.is_available()
        }
        self.ran = sorted(self.finished.values(), key=_order_of_writes)
        self.finished = {}
        self.step += 1
        self.has_begun_step = False
        self.before = self.triggers
        self._schedule({key: value for key, value in values.items() if key not in keys})
        self._store("step", {key for result in self.ran for key, _ in result.update})

    def edit(self, values: Mapping[str, Any], surroundings: Surroundings) -> None:
        """Replaces values, and asks the last step's routers again. On an error, changes nothing."""
        keys = self.graph.builder.channels
        for key in values.keys() - keys.keys():
            raise InvalidUpdateError(f'The state has no key "{key}".{did_you_mean(key, keys)}')
        self.writer.withhold(secrets_in(self.graph, values.items()))
        state = {**self.state, **values}
        schema = self.graph.builder.state_schema
        if hasattr(schema, "model_validate"):
            schema.model_validate({k: v for k, v in state.items() if k in schema.model_fields})
        ran = [self._asked_again(result, state, surroundings) for result in self.ran]
        for old, new in zip(self.ran, ran, strict=True):
            kept = rerouting(old.hops, new.hops)
            new.hops[:] = [old.hops[hop] if isinstance(hop, int) else hop for hop in kept]
            if kept != list(range(len(old.hops))):
                self.writer.rerouted(old.id, kept)
        sent = [[hop for r in rs for hop in r.hops if hop.kind == "send"] for rs in (self.ran, ran)]
        self.state, self.ran = state, ran
        self._schedule(self._triggers_after(ran))
        self.finished = {
            id: result
            for id, result in self.finished.items()
            if (at := result.index) is None or sent[0][at : at + 1] == sent[1][at : at + 1]
            if (result.node, result.index) in self.due
        }
        self._store("edit", set(values))

    def crossings(self) -> list[Crossing]:
        named = self.prefix.__add__
        return [
            Crossing(
                self.step, named(h.source), named(h.target), h.kind, h.label, self.path, r.id, 0
            )
            for r in self.ran
            for h in r.hops
        ]

    def is_at_static_pause(self) -> bool:
        """Whether the graph's `interrupt_before` or `interrupt_after` now holds it back."""
        before, after = self.graph.interrupt_before_nodes, self.graph.interrupt_after_nodes
        return bool(self.due and not self.has_begun_step) and (
            any(before == "*" or node in before for node, _ in self.due)
            or any(r.node != START if after == "*" else r.node in after for r in self.ran)
        )

    def _asked_again(self, result: Result, state: dict[str, Any], around: Surroundings) -> Result:
        builder, node = self.graph.builder, result.node
        hops = [hop for hop in result.hops if hop.router is None]
        own = builder.nodes[node].input_schema if node in builder.nodes else builder.state_schema
        for name, branch in builder.branches.get(node, {}).items():
            answer = around.call(branch.path, state, branch.input_schema or own)
            hops += router_hops(node, name, branch.ends, answer)
        return replace(result, hops=distinct(hops))

    def _triggers_after(self, ran: Iterable[Result]) -> dict[str, Any]:
        """Has LangGraph apply the step's scheduling writes once more."""
        graph = self.graph
        specs = {key: spec for key, spec in graph.channels.items() if _is_trigger(key)}
        checkpoint = _checkpoint(copy.deepcopy(self.before))
        channels = channels_from_checkpoint(specs, checkpoint)[0]
        tasks = [
            PregelTaskWrites(
                (str(place).zfill(9),),
                result.node,
                triggers_of(graph.builder, result.node, result.hops),
                graph.nodes[result.node].triggers if result.index is None else [TASKS],
            )
            for place, result in enumerate(ran)
            if result.node in graph.nodes
        ]
        apply_writes(checkpoint, channels, tasks, increment, graph.trigger_to_nodes)
        values = {key: channel.checkpoint() for key, channel in channels.items()}
        # LangGraph marks an empty channel with a bare object.
        return {key: value for key, value in values.items() if type(value) is not object}

    def _schedule(self, values: Mapping[str, Any]) -> None:
        graph = self.graph
        self.triggers = {
            key: copy.deepcopy(value)
            for key, value in values.items()
            if _is_trigger(key) and key != TASKS and value not in (set(), (set(), False))
        }
        ready = [
            k
            for k, v in self.triggers.items()
            if graph.channels[k].from_checkpoint(v).is_available()
        ]
        nodes = sorted({node for key in ready for node in graph.trigger_to_nodes.get(key, ())})
        sent = [hop.target for result in self.ran for hop in result.hops if hop.kind == "send"]
        self.due = [(node, None) for node in nodes]
        self.due += [(node, index) for index, node in enumerate(sent) if node in graph.nodes]

    def _store(self, kind: StepKind, written: set[str]) -> None:
        waiting, deferred = [], []
        for sources, target in sorted(self.graph.builder.waiting_edges):
            seen = self.triggers.get(join_channel(sources, target), set())
            seen = seen[0] if isinstance(seen, tuple) else seen
            awaited = tuple(source for source in sources if source not in seen)
            if seen and awaited:
                waiting.append(Waiting(target, tuple(s for s in sources if s in seen), awaited))
            elif seen and (target, None) not in self.due:
                deferred.append(target)
        lead = trigger_channel("")
        deferred += [k.removeprefix(lead) for k, v in self.triggers.items() if v == (None, False)]
        due = [task_id(self.path, node, self.step + 1, index) for node, index in self.due]
        tasks = [result.id for result in self.ran]
        self.writer.step(
            self.path,
            self.step,
            self.state,
            tasks,
            due,
            kind,
            waiting,
            sorted(set(deferred)),
            self.triggers or None,
            written,
        )

    def _result(self, task: Task) -> Result:
        hops = [
            Hop(
                c.source.removeprefix(self.prefix),
                c.target.removeprefix(self.prefix),
                c.kind,
                c.label,
                c.router,
                tuple(c.untaken),
                c.payload and _live(f"the Send to {c.target}", c.payload),
            )
            for c in task.crossings
        ]
        return Result(task.id, task.node.removeprefix(self.prefix), _index(task), hops)


def restored(state: Mapping[str, Value]) -> dict[str, Any]:
    return {key: _live(key, value) for key, value in state.items()}


def _live(name: str, value: Value) -> Any:
    try:
        return value.restore()
    except ResumeError as error:
        raise ResumeError(f'The run cannot go on without "{name}": {error}.') from None


def _checkpoint(values: dict[str, Any]) -> Checkpoint:
    checkpoint = empty_checkpoint()
    checkpoint["channel_values"] = values
    checkpoint["channel_versions"] = dict.fromkeys(values, 1)
    return checkpoint


def _is_trigger(key: str) -> bool:
    return key == TASKS or key.startswith(("branch:", "join:"))


def _index(task: Task) -> int | None:
    return None if task.payload is None else int(task.id.rpartition(":")[2])


def _order_of_writes(result: Result) -> tuple[int, str]:
    return (-1 if result.index is None else result.index, result.node)
