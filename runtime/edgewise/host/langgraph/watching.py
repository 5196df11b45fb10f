"""Wraps each task of a compiled LangGraph graph, so that its edges can be seen."""

import copy
import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, Self

import langgraph.channels
from langchain_core.runnables import Runnable
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER
from langgraph._internal._runnable import RunnableCallable, RunnableSeq
from langgraph.channels import BinaryOperatorAggregate
from langgraph.errors import ParentCommand
from langgraph.graph._branch import BranchSpec
from langgraph.graph.message import add_messages
from langgraph.graph.state import StateGraph
from langgraph.types import Command

from edgewise.graph.topology import SEPARATOR
from edgewise.host.langgraph.hops import command_hops, distinct, fixed_hops, router_hops
from edgewise.host.langgraph.topology import graphs_in, subgraph_of
from edgewise.trace.records import Hop

# Called with a graph and the hops of each of its tasks that succeeds.
OBSERVERS: list[Callable[[Any, list[Hop]], None]] = []

_ATTEMPT: ContextVar["Attempt | None"] = ContextVar("attempt", default=None)


class WatchedTask(Runnable[Any, Any]):
    """Stands where LangGraph keeps a node's function chained with its writers and routers."""

    def __init__(self, graph: Any, node: str, fixed: list[Hop]) -> None:
        self.graph, self.node, self.fixed = graph, node, fixed
        self.spec = graph.nodes[node]
        self.whole: Runnable[Any, Any] = self.spec.node
        self.caches = False
        self.cached: dict[Any, tuple[float, Any]] = {}

    def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        with self._attempt(config) as attempt:
            try:
                output = attempt.body(input).invoke(input, attempt.config)
            except ParentCommand as jump:
                output = attempt.receive(jump).invoke(None, attempt.config)
            attempt.succeeded(output)
            return output

    async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        with self._attempt(config) as attempt:
            try:
                output = await attempt.body(input).ainvoke(input, attempt.config)
            except ParentCommand as jump:
                output = await attempt.receive(jump).ainvoke(None, attempt.config)
            attempt.succeeded(output)
            return output

    def replaced_by(self, function: Callable[[Any], Any]) -> Runnable[Any, Any]:
        """The task with another function, and the same writers and routers."""
        stand_in = RunnableCallable(lambda input: function(input), name=self.node, trace=False)
        return RunnableSeq(stand_in, *self.spec.flat_writers)

    def _attempt(self, config: Any) -> "Attempt":
        saver = config["configurable"].get(CONFIG_KEY_CHECKPOINTER)
        recorded = saver.attempt(self, config) if hasattr(saver, "attempt") else None
        return recorded or Attempt(self, config)


class Attempt:
    """One try at one task. Its hops count only if it succeeds, or a retry would count twice."""

    def __init__(self, task: WatchedTask, config: Any) -> None:
        self.task, self.config = task, config
        self.outer = _ATTEMPT.get()
        self.routed: list[Hop] = []
        self.jumper: Attempt | None = None
        self.caches: bool = task.caches or bool(self.outer and self.outer.caches)
        self._cache_key: Any = None

    def __enter__(self) -> Self:
        self._token = _ATTEMPT.set(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        _ATTEMPT.reset(self._token)

    def body(self, input: Any) -> Runnable[Any, Any]:
        task, policy = self.task, self.task.spec.cache_policy
        if not (self.caches and policy):
            return task.whole
        key = policy.key_func(input)
        made, output = task.cached.get(key, (None, None))
        if made is not None and (policy.ttl is None or time.monotonic() - made < policy.ttl):
            return task.replaced_by(lambda _: copy.deepcopy(output))
        self._cache_key = key
        return task.whole

    def receive(self, jump: ParentCommand) -> Runnable[Any, Any]:
        """Carries out a subgraph's `Command.PARENT`, or passes on one that is this task's own."""
        command = jump.args[0]
        if command.graph == Command.PARENT:
            if self.outer:
                self.outer.jumper = self
            raise jump
        return self.task.replaced_by(lambda _: command)

    def succeeded(self, output: Any) -> None:
        task = self.task
        if self._cache_key is not None:
            task.cached[self._cache_key] = (time.monotonic(), copy.deepcopy(output))
        source = task.node + SEPARATOR + self.jumper.task.node if self.jumper else task.node
        hops = distinct([*command_hops(source, output), *task.fixed, *self.routed])
        self.record(output, hops)
        for observe in OBSERVERS:
            observe(task.graph, hops)

    def record(self, output: Any, hops: list[Hop]) -> None:
        """Nothing is stored of a run that is not ours."""


def watch(graph: Any) -> None:
    """Has the graph's tasks report their edges. What it computes stays the same."""
    _watch_routers()
    fixed = fixed_hops(graph.builder)
    for name, spec in graph.nodes.items():
        if not isinstance(spec.node, WatchedTask):
            spec.node = WatchedTask(graph, name, fixed.get(name, []))
            if inner := subgraph_of(graph, name):
                watch(inner)


def prepare(graph: Any) -> None:
    """Watches a graph, and has every task and every value of it reach our saver."""
    for each in graphs_in(graph):
        watch(each)
        _hand_over(each)


def _hand_over(graph: Any) -> None:
    # A subgraph that opts out of checkpoints is hidden from its parent, too.
    if graph.checkpointer is False:
        graph.checkpointer = None
    for spec in graph.nodes.values():
        # A hit in LangGraph's own cache would skip the task's wrapper.
        spec.node.caches |= graph.cache is not None
    graph.cache = None
    for key, channel in graph.builder.channels.items():
        if type(channel).__name__ == "TranscriptChannel":
            graph.channels[key] = BinaryOperatorAggregate[Any](list, add_messages)
        elif type(channel).__name__ == "DeltaChannel":
            graph.channels[key] = _whole_delta()(
                channel.reducer, channel.typ, snapshot_frequency=10**9
            )


def for_each_new_graph(action: Callable[[Any], None]) -> None:
    original = StateGraph.compile

    @wraps(original)
    def compile(self: Any, *arguments: Any, **options: Any) -> Any:
        graph = original(self, *arguments, **options)
        action(graph)
        return graph

    setattr(StateGraph, "compile", compile)  # noqa: B010


@cache
def _whole_delta() -> Any:
    """A `DeltaChannel` that checkpoints its value: our log makes its own patches."""
    base = getattr(langgraph.channels, "DeltaChannel")  # noqa: B009
    return type("WholeChannel", (base,), {"checkpoint": lambda channel: channel.value})


@cache
def _watch_routers() -> None:
    original = BranchSpec._finish

    def finish(branch: Any, writer: Any, input: Any, answer: Any, config: Any) -> Any:
        if attempt := _ATTEMPT.get():
            node = attempt.task.node
            for name, own in attempt.task.graph.builder.branches.get(node, {}).items():
                if own is branch:
                    attempt.routed += router_hops(node, name, branch.ends, answer)
        return original(branch, writer, input, answer, config)

    setattr(BranchSpec, "_finish", finish)  # noqa: B010
