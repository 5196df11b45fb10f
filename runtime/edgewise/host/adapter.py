"""What run control needs from an engine, and our own engine's way of giving it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import edgewise
from edgewise.engine.hooks import Hooks
from edgewise.engine.opening import STORED_RUN
from edgewise.engine.saver import Saver
from edgewise.graph.topology import Topology
from edgewise.host.gate import Boundary
from edgewise.host.recorded import Launch
from edgewise.trace.records import Step
from edgewise.trace.store import Origin, RunStore
from edgewise.trace.writer import RunWriter

StandIn = Callable[[Any], Any]


@dataclass(frozen=True, slots=True)
class Watch:
    """How one run is stored and steered. `stand_ins` replace nodes' functions, by node id."""

    store: RunStore
    origin: Origin
    opened: Callable[[RunWriter], None]
    gate: Callable[[Boundary], None]
    stand_ins: Mapping[str, StandIn] = field(default_factory=dict)
    context: Mapping[str, Any] | None = None
    config: Mapping[str, Any] = field(default_factory=dict)
    traced: bool = True

    def config_with(self, **configurable: str) -> dict[str, Any]:
        return {**self.config, "configurable": self.config.get("configurable", {}) | configurable}


class Adapter(Protocol):
    """`start`, `resume` and `fork` return the run's output once it has ended or paused."""

    engine: Literal["edgewise", "langgraph"]
    topology: Topology
    input_schema: Any
    context_schema: Any

    def start(self, input: Any, thread: str | None, watch: Watch) -> Any: ...

    def resume(self, run: str, answers: Mapping[str, Any], watch: Watch) -> Any: ...

    def fork(self, run: str, step: Step, watch: Watch) -> Any: ...

    def run_node(self, node: str, input: Any, launch: Launch, is_payload: bool) -> Any:
        """What the node returns."""

    def command(
        self, update: Any, goto: Iterable[str | tuple[str, Any]], parent: bool = False
    ) -> Any:
        """This engine's `Command`. A pair in `goto` is a `Send`."""


class EdgewiseAdapter:
    engine: Literal["edgewise", "langgraph"] = "edgewise"

    def __init__(self, graph: Any, awaited: bool) -> None:
        self.graph = graph
        self._awaited = awaited
        self.topology: Topology = graph.topology
        self.input_schema = graph.input_schema
        self.context_schema = graph.builder.context_schema

    def start(self, input: Any, thread: str | None, watch: Watch) -> Any:
        return self._invoke(input, {} if thread is None else {"thread_id": thread}, watch)

    def resume(self, run: str, answers: Mapping[str, Any], watch: Watch) -> Any:
        input: Any = edgewise.Command(resume=dict(answers)) if answers else None
        return self._invoke(input, {STORED_RUN: run}, watch)

    def fork(self, run: str, step: Step, watch: Watch) -> Any:
        return self._invoke(None, {"checkpoint_id": f"{run}:{step.index + 1}"}, watch)

    def run_node(self, node: str, input: Any, launch: Launch, is_payload: bool) -> Any:
        return self.graph.run_node(node, input, launch.config, context=launch.context)

    def command(
        self, update: Any, goto: Iterable[str | tuple[str, Any]], parent: bool = False
    ) -> Any:
        targets = [to if isinstance(to, str) else edgewise.Send(*to) for to in goto]
        return edgewise.Command(
            graph=edgewise.Command.PARENT if parent else None, update=update, goto=targets
        )

    def _invoke(self, input: Any, configurable: dict[str, str], watch: Watch) -> Any:
        config = watch.config_with(**configurable)
        hooks = Hooks(
            saver=Saver(watch.store),
            origin=watch.origin,
            opened=watch.opened,
            gate=watch.gate,
            wrap=watch.stand_ins.get if watch.stand_ins else None,
            traced=watch.traced,
        )
        if self._awaited:
            from edgewise.host.loop import wait_for

            return wait_for(self.graph.ainvoke(input, config, context=watch.context, hooks=hooks))
        return self.graph.invoke(input, config, context=watch.context, hooks=hooks)
