"""What all the graphs of one run share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from edgewise.errors import InvalidGraphError
from edgewise.graph.commands import ABSENT

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from edgewise.engine.hooks import Hooks, NodeFunction
    from edgewise.engine.restore import Saved
    from edgewise.engine.saver import Saver
    from edgewise.engine.task import Task
    from edgewise.graph.routes import Plan
    from edgewise.telemetry.spans import Spans
    from edgewise.trace.records import Crossing
    from edgewise.trace.writer import RunWriter

DEFAULT_LIMIT = 1000


class Settings:
    """A caller's `config` and `context`. A graph called inside a node builds on the node's."""

    def __init__(
        self,
        config: Mapping[str, Any] | None,
        context: Any,
        defaults: Mapping[str, Any],
        outer: Settings | None = None,
    ) -> None:
        inherited = outer.config if outer else {"recursion_limit": DEFAULT_LIMIT}
        self.config: dict[str, Any] = merged(inherited, defaults, config or {})
        self.configurable: dict[str, Any] = self.config["configurable"]
        self.context: Any = outer.context if outer and context is None else context
        self.limit: int = self._positive("recursion_limit") or DEFAULT_LIMIT
        self.concurrency = self._positive("max_concurrency")

    def over(self, defaults: Mapping[str, Any]) -> Settings:
        """Those of a subgraph node with `defaults`, over which what the caller has set wins."""
        if not defaults:
            return self
        config = self.config.copy()
        if self.limit == DEFAULT_LIMIT:
            del config["recursion_limit"]
        return Settings(config, None, defaults, self)

    def _positive(self, name: str) -> int | None:
        value: int | None = self.config.get(name)
        if value is not None and not (isinstance(value, int) and value > 0):
            raise InvalidGraphError(f"{name} must be a whole number of at least 1, not {value!r}.")
        return value


_CONFIG_KEYS = {
    *("callbacks", "configurable", "max_concurrency", "metadata"),
    *("recursion_limit", "run_id", "run_name", "tags"),
}


def merged(*configs: Mapping[str, Any]) -> dict[str, Any]:
    """Later configs win, but add to `metadata` and `tags`.

    A key that no config has at its top belongs under `configurable`.
    """
    configurable: dict[str, Any] = {}
    result: dict[str, Any] = {}
    for config in configs:
        for key, value in config.items():
            if key == "metadata":
                value = {**result.get(key, {}), **(value or {})}
            elif key == "tags":
                value = [*dict.fromkeys([*result.get(key, ()), *(value or ())])]
            (result if key in _CONFIG_KEYS else configurable)[key] = value
        configurable |= config.get("configurable") or {}
    return result | {"configurable": configurable}


class Run:
    """One call of `invoke` or `stream`, from the caller's side until the graph rests."""

    def __init__(
        self,
        hooks: Hooks | None,
        loop: AbstractEventLoop | None,
        store: Any,
        saver: Saver | None = None,
    ) -> None:
        self.hooks = hooks
        self.gate = hooks.gate if hooks else None
        self.wrap = hooks.wrap if hooks else None
        self.loop = loop
        self.store = store
        self.saver = saver
        self.log: RunWriter | None = None
        self.observers: list[Callable[[Plan, Crossing], None]] = []
        # What makes its tasks, if they are not plain ones.
        self.make_task: Callable[..., Task] | None = None
        self.spans: Spans | None = None
        # Whether values are stored only when a graph comes to rest.
        self.at_exit = False
        self.stopping = False
        self.ended = False
        self.is_fork = False
        # How many steps the thread's earlier runs took.
        self.offset = 0
        self.saved: dict[str, Saved] = {}
        self.answers: dict[str, list[Any]] = {}
        # In a subgraph that starts over: the tasks whose answers the log has dropped, and the
        # paths and steps at which it had paused.
        self.unlogged: set[str] = set()
        self.passed: set[tuple[str, int]] = set()
        # An answer that was sent before its question.
        self.early_answer: Any = ABSENT
        self._stand_ins: dict[str, NodeFunction | None] = {}

    def stand_in(self, node: str, function: NodeFunction) -> NodeFunction | None:
        """What the hooks call in place of a node's function, if anything."""
        if node not in self._stand_ins and self.wrap:
            own = partial(function)
            other = self.wrap(node, own)
            self._stand_ins[node] = None if other is own else other
        return self._stand_ins.get(node)
