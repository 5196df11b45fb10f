"""A graph's nodes with every way out of each: the route table that a run looks up."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from edgewise.errors import InvalidGraphError, RouteError, did_you_mean
from edgewise.graph.commands import Send
from edgewise.graph.functions import Function
from edgewise.graph.retry import RetryPolicy
from edgewise.graph.schema import Schema
from edgewise.graph.state import Keys
from edgewise.graph.topology import END, START, Join, Topology, label_text
from edgewise.trace.records import Hop


@dataclass(frozen=True, slots=True)
class Route:
    """A router with its table. Without a table, its answers are names of nodes."""

    source: str
    name: str
    function: Function
    table: Mapping[Hashable, str] | None
    schema: Schema | None
    known: dict[Hashable, Hop] = field(default_factory=dict)

    def hops(self, answer: Any, nodes: Mapping[str, "NodePlan"]) -> list[Hop]:
        if type(answer) is str and answer in self.known:
            return [self.known[answer]]
        answers = answer if isinstance(answer, list | tuple) else (answer,)
        plain = (one for one in answers if type(one) is not Send)
        chosen = dict.fromkeys((label_text(one), self._target(one, nodes)) for one in plain)
        sent = {one.node for one in answers if type(one) is Send}
        for node in sent:
            check_send(node, nodes, self.title, self.function)
        labels = ((label_text(label), target) for label, target in (self.table or {}).items())
        untaken = tuple(
            label for label, to in labels if (label, to) not in chosen and to not in sent
        )
        source, name = self.source, self.name
        hops = [Hop(source, to, "route", label, name, untaken) for label, to in chosen]
        if type(answer) is str:
            self.known[answer] = hops[0]
        sends = (one for one in answers if type(one) is Send)
        return hops + [Hop(source, s.node, "send", None, name, untaken, s.arg) for s in sends]

    @property
    def title(self) -> str:
        return f"The router {self.name} after {'START' if self.source == START else self.source}"

    def _target(self, answer: Any, nodes: Mapping[str, "NodePlan"]) -> str:
        if self.table is None:
            return target_named(answer, nodes, f"{self.title} answered", self.function)
        try:
            return self.table[answer]
        except (KeyError, TypeError):
            labels = ", ".join(map(repr, self.table))
            hint = did_you_mean(str(answer), map(label_text, self.table))
            raise RouteError(
                f"{self.title} answered {answer!r}, which is not in its table. Its labels are"
                f" {labels}.{hint}{self.function.place}"
            ) from None


@dataclass(frozen=True, slots=True)
class NodePlan:
    """A node runs its `function` or its `subgraph`; START has neither."""

    name: str
    schema: Schema
    function: Function | None = None
    subgraph: "Plan | None" = None
    retries: tuple[RetryPolicy, ...] = ()
    timeout: float | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    # What `with_config` gave its subgraph.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    fixed: tuple[Hop, ...] = ()
    routes: tuple[Route, ...] = ()
    awaits: bool = False


@dataclass(frozen=True, slots=True)
class Plan:
    """All that running a graph needs."""

    nodes: Mapping[str, NodePlan]
    keys: Keys
    state: Schema
    input: Schema
    output: Schema
    joins: tuple[Join, ...]
    deferred: frozenset[str]
    topology: Topology
    pause_before: frozenset[str] = frozenset()
    pause_after: frozenset[str] = frozenset()


def target_named(name: Any, nodes: Iterable[str], lead: str, function: Function | None) -> str:
    """The node or END that `name` stands for. `lead` starts the message if there is none."""
    if isinstance(name, str) and name != START and (name in nodes or name == END):
        return name if type(name) is str else label_text(name)
    hint = did_you_mean(str(name), nodes)
    place = function.place if function else ""
    raise RouteError(f"{lead} {name!r}, which is not a node.{hint}{place}")


def check_send(name: str, nodes: Iterable[str], who: str, function: Function | None) -> None:
    if target_named(name, nodes, f"{who} made a Send to", function) == END:
        raise RouteError(f"{who} made a Send to END, which runs nothing. Leave that Send out.")


def goto_hops(
    source: str, gotos: Iterable[Any], nodes: Iterable[str], who: str, function: Function | None
) -> list[Hop]:
    """The hops of a `Command`'s `goto`."""
    hops: list[Hop] = []
    named = set()
    for one in gotos:
        if one is None:
            continue
        if type(one) is Send:
            check_send(one.node, nodes, who, function)
            hops.append(Hop(source, one.node, "send", payload=one.arg))
        elif (target := target_named(one, nodes, f"{who} has a goto to", function)) not in named:
            named.add(target)
            hops.append(Hop(source, target, "goto"))
    return hops


def node_names(names: Sequence[str] | str | None, nodes: Iterable[str]) -> frozenset[str]:
    """The nodes that `interrupt_before` or `interrupt_after` names; `*` is all of them."""
    known = frozenset(nodes) - {START}
    if names == "*":
        return known
    chosen = frozenset([names] if isinstance(names, str) else names or ())
    if unknown := min(chosen - known, default=None):
        hint = did_you_mean(unknown, known)
        raise InvalidGraphError(f'Cannot interrupt at "{unknown}", which is not a node.{hint}')
    return chosen
