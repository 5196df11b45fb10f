"""LangGraph's saver over our run log. It is also where a run is held between steps."""

import asyncio
import copy
import re
from collections.abc import Iterator
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint, CheckpointTuple
from langgraph.errors import GraphInterrupt

from edgewise.errors import GraphError
from edgewise.graph.topology import START
from edgewise.host.adapter import Watch
from edgewise.host.langgraph.alone import Surroundings
from edgewise.host.langgraph.attempt import Ledger, RecordedAttempt
from edgewise.host.langgraph.scope import Scope
from edgewise.host.langgraph.topology import subgraph_of
from edgewise.host.langgraph.watching import WatchedTask
from edgewise.trace.log import RunLog
from edgewise.trace.records import Crossing, prefix_of


class ScopeBoundary:
    """A scope between two steps, as the gate sees it."""

    def __init__(self, scope: Scope, resumed: bool, watch: Watch, store: Any) -> None:
        self.path, self.step, self.resumed = scope.path, scope.step, resumed
        self.edited = False
        self._scope = scope
        self._surroundings = Surroundings(scope.graph, watch.context, watch.config, store)

    @property
    def crossings(self) -> list[Crossing]:
        return self._scope.crossings()

    @property
    def next(self) -> list[str]:
        return [self._scope.prefix + node for node, _ in self._scope.due]

    @property
    def state(self) -> dict[str, Any]:
        return self._scope.state

    def edit(self, values: dict[str, Any]) -> None:
        if self._scope.graph is None:
            raise GraphError("The graph at this step is chosen at run time. Step once, then edit.")
        self._scope.edit(values, self._surroundings)
        self.edited = True


class LogSaver(BaseCheckpointSaver[int]):
    """Serves one run. LangGraph tells the calls of graphs apart by namespace, the log by path.

    Finished tasks and answers come from the log, through the tasks' wrappers, so LangGraph's own
    pending writes are not kept.
    """

    def __init__(self, root: Scope, log: RunLog | None, ledger: Ledger, watch: Watch) -> None:
        super().__init__()
        self.root, self._log, self._ledger, self._watch = root, log, ledger, watch
        # LangGraph runs a shallow copy of its saver, so whatever changes is in a container.
        self._edited: list[Scope] = []
        self._by_path: dict[str, Scope] = {}
        self._by_namespace: dict[tuple[str, str], Scope] = {}
        self._callers: dict[str, RecordedAttempt] = {}
        self._memories: dict[str, Scope] = {}

    def attempt(self, task: WatchedTask, config: Any) -> RecordedAttempt | None:
        namespace = config["metadata"]["langgraph_checkpoint_ns"]
        # An error handler is named after the task that failed, and runs beside it.
        depth = 2 if getattr(task.spec, "is_error_handler", False) else 1
        scope = self._by_namespace.get((_thread(config), "|".join(namespace.split("|")[:-depth])))
        if scope is None:
            return None
        scope.graph, scope.has_begun_step = task.graph, True
        if task.node == START and scope.path:
            scope.writer.enter(scope.path, task.graph.builder.channels)
        attempt = RecordedAttempt(task, config, scope, self._ledger)
        inner = self._by_path.get(attempt.id)
        attempt.configure(inner.step >= 0 if inner else self._is_stored(attempt.id))
        self._callers[namespace] = self._callers[_without_ids(namespace)] = attempt
        return attempt

    def get_tuple(self, config: Any) -> CheckpointTuple | None:
        namespace = config["configurable"].get("checkpoint_ns", "")
        scope = self._scope(namespace, _thread(config))
        if scope is None:
            return None
        self._by_namespace[_thread(config), namespace] = scope
        scope.has_begun_step = True
        if scope.step < 0 and not scope.state:
            return None
        checkpoint = scope.checkpoint()
        metadata: Any = {"source": "loop", "step": scope.step if scope.step >= 0 else -2}
        return CheckpointTuple(_at(config, checkpoint), checkpoint, metadata, None, [])

    def put(self, config: Any, checkpoint: Checkpoint, metadata: Any, new_versions: Any) -> Any:
        namespace = config["configurable"].get("checkpoint_ns", "")
        scope = self._by_namespace.get((_thread(config), namespace))
        if scope and scope.finished and metadata["source"] == "loop":
            self._ledger.settle_failures(scope.path)
            scope.advance(checkpoint)
            self._forget_calls_of(scope)
            if self.pass_gate(scope, resumed=False):
                # The running loop has the old values. It ends as at a pause, and starts again.
                self._edited.append(scope)
                raise GraphInterrupt()
        return _at(config, checkpoint)

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        pass

    def list(self, config: Any, **filters: Any) -> Iterator[CheckpointTuple]:
        if latest := self.get_tuple(config):
            yield latest

    async def aget_tuple(self, config: Any) -> CheckpointTuple | None:
        return await asyncio.to_thread(self.get_tuple, config)

    async def aput(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        return await asyncio.to_thread(self.put, config, checkpoint, metadata, new_versions)

    async def aput_writes(
        self, config: Any, writes: Any, task_id: str, task_path: str = ""
    ) -> None:
        pass

    def must_restart(self) -> bool:
        """Whether the run ended only because of an edit. A restart would skip a static pause."""
        edited, scopes = bool(self._edited), (self.root, *self._by_path.values())
        self._edited.clear()
        return edited and not any(scope.graph and scope.is_at_static_pause() for scope in scopes)

    def pass_gate(self, scope: Scope, resumed: bool) -> bool:
        """Whether the state was edited while the run was held there."""
        boundary = ScopeBoundary(scope, resumed, self._watch, self.root.graph.store)
        self._watch.gate(boundary)
        return boundary.edited

    def _scope(self, namespace: str, thread: str) -> Scope | None:
        if not namespace:
            return self.root if thread == self._ledger.writer.info.thread else None
        outer, _, last = namespace.rpartition("|")
        is_later_call = last.isdecimal()
        caller = self._callers.get(outer if is_later_call else namespace)
        if caller is None:
            return None
        path = f"{caller.id}:call{int(last) + 1}" if is_later_call else caller.id
        if path not in self._by_path:
            graph = None if is_later_call else subgraph_of(caller.task.graph, caller.task.node)
            self._by_path[path] = scope = Scope(path, graph)
            log = self._log if self._is_stored(path) else None
            if log:
                scope.restore(log)
            scope.attach(self._ledger.writer)
            if log:
                self.pass_gate(scope, resumed=True)
            elif ":" not in namespace:
                self._recall(scope, namespace)
            if ":" not in namespace:
                self._memories[namespace] = scope
        return self._by_path[path]

    def _is_stored(self, path: str) -> bool:
        log = self._log
        owner = log and log.tasks.get(path.partition(":call")[0])
        return bool(log and owner and owner.status != "dropped" and log.steps_at(path))

    def _recall(self, scope: Scope, namespace: str) -> None:
        """A subgraph compiled with `checkpointer=True` keeps its state from call to call."""
        if earlier := self._memories.get(namespace):
            scope.state = copy.copy(earlier.state)
            return
        run: int | None = self._ledger.writer.info.number
        while run is not None:
            log = self._watch.store.log(run)
            for step in reversed(log.steps):
                if prefix_of(step.path) == scope.prefix:
                    return scope.inherit(log, step)
            run = log.info.parent

    def _forget_calls_of(self, scope: Scope) -> None:
        """Frees the subgraph calls of a step that has ended."""
        for namespace, caller in list(self._callers.items()):
            if caller.scope is scope:
                self._callers.pop(namespace, None)
        for key, inner in list(self._by_namespace.items()):
            if inner.path and inner.path.rpartition("|")[0] == scope.path:
                self._by_namespace.pop(key, None)
                self._by_path.pop(inner.path, None)
                scope.writer.leave(inner.path)


def _thread(config: Any) -> str:
    return str(config["configurable"].get("thread_id"))


def _without_ids(namespace: str) -> str:
    return re.sub(r":[^|]*|\|\d+(?=\||$)", "", namespace)


def _at(config: Any, checkpoint: Checkpoint) -> Any:
    place = {key: config["configurable"].get(key, "") for key in ("thread_id", "checkpoint_ns")}
    return {"configurable": place | {"checkpoint_id": checkpoint["id"]}}
