"""Builds a graph from nodes and edges."""

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from itertools import pairwise
from typing import Any, Generic, Literal, Self, TypeVar

from edgewise.engine.compiled import CompiledGraph
from edgewise.engine.saver import Saver
from edgewise.errors import InvalidGraphError, did_you_mean
from edgewise.graph.arguments import refuse_unsupported
from edgewise.graph.functions import Function, function_name
from edgewise.graph.retry import RetryPolicy
from edgewise.graph.routes import NodePlan, Plan, Route, node_names
from edgewise.graph.schema import Schema, is_schema
from edgewise.graph.state import Keys
from edgewise.graph.topology import END, START, Edge, Join, Key, Node, Router, Topology, label_text
from edgewise.trace.records import Hop

StateT = TypeVar("StateT")
Action = Callable[..., Any] | CompiledGraph


def _text(name: Any) -> str:
    if not isinstance(name, str):
        raise InvalidGraphError(f"A node is named by a string, not by {name!r}.")
    return label_text(name) if isinstance(name, Enum) else name


class StateGraph(Generic[StateT]):
    """Nodes that read a state and return updates to it, and the edges between them."""

    def __init__(
        self,
        state_schema: type[StateT],
        context_schema: type[Any] | None = None,
        *,
        input_schema: type[Any] | None = None,
        output_schema: type[Any] | None = None,
        **unsupported: None,
    ) -> None:
        refuse_unsupported("StateGraph", unsupported)
        self.state_schema = state_schema
        self.context_schema = context_schema
        self.input_schema = input_schema or state_schema
        self.output_schema = output_schema or state_schema
        self._keys = Keys()
        for schema in (state_schema, self.input_schema, self.output_schema):
            self._keys.schema(schema)
        self.nodes: dict[str, NodePlan] = {}
        self._shown: dict[str, Node] = {}
        self._edges: dict[Edge, None] = {}
        self._joins: dict[Join, None] = {}
        self._routes: dict[str, list[Route]] = {}
        caller = sys._getframe(1)
        while caller.f_back and caller.f_globals.get("__name__") == "typing":
            caller = caller.f_back
        self.file = caller.f_code.co_filename
        self.line = caller.f_lineno

    def add_node(
        self,
        node: str | Action,
        action: Action | None = None,
        *,
        defer: bool = False,
        metadata: Mapping[str, Any] | None = None,
        input_schema: type[Any] | None = None,
        retry_policy: RetryPolicy | Sequence[RetryPolicy] | None = None,
        destinations: Mapping[str, str] | Sequence[str] | None = None,
        timeout: Any = None,
        **unsupported: None,
    ) -> Self:
        """Adds a function or a compiled graph. `timeout` limits each attempt, in seconds."""
        refuse_unsupported("add_node", unsupported)
        if action is None:
            if isinstance(node, str):
                raise InvalidGraphError(f'The node "{node}" needs a function.')
            action = node
        name = self._new_name(_name_of(action) if node is action else node)
        subgraph = action.plan if isinstance(action, CompiledGraph) else None
        function = (
            None if isinstance(action, CompiledGraph) else Function(action, f'The node "{name}"')
        )
        seconds = timeout.total_seconds() if hasattr(timeout, "total_seconds") else timeout
        if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
            raise InvalidGraphError(
                f'The timeout of "{name}" must be a positive number of seconds.'
            )
        policies = (retry_policy,) if isinstance(retry_policy, RetryPolicy) else retry_policy
        schema = self._keys.schema(input_schema) if input_schema else self._schema_of(function)
        self.nodes[name] = NodePlan(
            name,
            schema or self._keys.schema(self.state_schema),
            function,
            subgraph,
            tuple(policies or ()),
            seconds,
            dict(metadata or {}),
            action.defaults if isinstance(action, CompiledGraph) else {},
        )
        self._shown[name] = Node(
            name,
            function.name if function else None,
            tuple(getattr(action, "writes", ())),
            "subgraph" if subgraph else str(getattr(action, "role", "function")),
            defer,
            subgraph.topology if subgraph else None,
        )
        for target in destinations or (function.gotos if function else ()):
            self._edges[Edge(name, _text(target), "goto")] = None
        return self

    def _new_name(self, node: Any) -> str:
        name = _text(node)
        if name in self.nodes:
            raise InvalidGraphError(f'There is already a node named "{name}".')
        if name in (START, END, "") or ":" in name or "|" in name:
            raise InvalidGraphError(
                f'"{name}" cannot name a node: a name is not empty, START or END, and has no'
                ' ":" or "|".'
            )
        return name

    def _schema_of(self, function: Function | None) -> Schema | None:
        own = function and not self._keys.whole and is_schema(function.takes)
        return self._keys.schema(function.takes) if function and own else None

    def add_edge(self, start_key: str | Sequence[str], end_key: str) -> Self:
        """With several sources it is a join: the target waits for all of them."""
        target = _text(end_key)
        if isinstance(start_key, list | tuple):
            sources = tuple(dict.fromkeys(map(_text, start_key)))
            if not sources:
                raise InvalidGraphError(f'The join into "{target}" has no sources.')
            self._joins[Join(sources, target)] = None
            self._edges |= dict.fromkeys(Edge(source, target, "join") for source in sources)
        else:
            self._edges[Edge(_text(start_key), target)] = None
        return self

    def add_conditional_edges(
        self,
        source: str,
        path: Callable[..., Any],
        path_map: Mapping[Any, str] | Sequence[str] | None = None,
    ) -> Self:
        """After `source`, the router `path` picks labels of `path_map`, or makes `Send`s."""
        source = _text(source)
        function = Function(path, f'The router after "{source}"')
        entries = function.labels if path_map is None else path_map
        pairs = entries.items() if isinstance(entries, Mapping) else ((e, e) for e in entries)
        table: dict[Hashable, str] = {label: _text(target) for label, target in pairs}
        routes = self._routes.setdefault(source, [])
        name = function.name
        if any(route.name == name for route in routes):
            name = f"{name}_{len(routes) + 1}"
        routes.append(Route(source, name, function, table or None, self._schema_of(function)))
        return self

    def add_sequence(self, nodes: Sequence[Action | tuple[str, Action]]) -> Self:
        """Adds nodes, each with an edge to the next."""
        named = [node if isinstance(node, tuple) else (_name_of(node), node) for node in nodes]
        for name, action in named:
            self.add_node(name, action)
        for (source, _), (target, _) in pairwise(named):
            self.add_edge(source, target)
        return self

    def set_entry_point(self, key: str) -> Self:
        return self.add_edge(START, key)

    def set_finish_point(self, key: str) -> Self:
        return self.add_edge(key, END)

    def set_conditional_entry_point(
        self, path: Callable[..., Any], path_map: Mapping[Any, str] | Sequence[str] | None = None
    ) -> Self:
        return self.add_conditional_edges(START, path, path_map)

    def topology(self) -> Topology:
        """The shape of the graph so far."""
        routers = tuple(_drawn(route) for routes in self._routes.values() for route in routes)
        edges = self._edges | {edge: None for router in routers for edge in router.edges}
        keys = tuple(
            Key(key, field.type_text, field.reducer and function_name(field.reducer))
            for key, field in self._keys.fields.items()
        )
        return Topology(
            tuple(self._shown.values()), tuple(edges), routers, tuple(self._joins), keys
        )

    def compile(
        self,
        checkpointer: Saver | bool | None = None,
        *,
        store: Any = None,
        interrupt_before: Sequence[str] | str | None = None,
        interrupt_after: Sequence[str] | str | None = None,
        name: str | None = None,
        **unsupported: Literal[False] | None,
    ) -> CompiledGraph:
        """Checks the edges and gives a graph that can run. A `checkpointer` stores its runs."""
        refuse_unsupported("compile", unsupported)
        if checkpointer is True:
            raise InvalidGraphError(
                "compile does not support checkpointer=True on Edgewise: a subgraph is stored with"
                " its parent and starts afresh at each call. Leave it out, and keep what must last"
                " in the parent's state."
            )
        saver = checkpointer if isinstance(checkpointer, Saver) else None
        if checkpointer and not saver:
            raise InvalidGraphError(
                "The checkpointer must be Edgewise's InMemorySaver or SqliteSaver, not"
                f" {checkpointer!r}."
            )
        topology = self.topology()
        self._check(topology)
        plan = Plan(
            self._route_table(),
            self._keys,
            self._keys.schema(self.state_schema),
            self._keys.schema(self.input_schema),
            self._keys.schema(self.output_schema),
            topology.joins,
            frozenset(node.name for node in topology.nodes if node.defer),
            topology,
            node_names(interrupt_before, self.nodes),
            node_names(interrupt_after, self.nodes),
        )
        return CompiledGraph(self, plan, saver, store, name or "graph")

    def _check(self, topology: Topology) -> None:
        ends = [(source, END) for source in self._routes]
        ends += [(edge.source, edge.target) for edge in topology.edges if edge.kind != "goto"]
        for source, target in ends:
            if source == END or target == START:
                raise InvalidGraphError("No edge can leave END or lead to START.")
            for name in (source, target):
                if name not in self.nodes and name not in (START, END):
                    way = "leaves" if name == source else f"from {source} leads to"
                    hint = did_you_mean(name, self.nodes)
                    raise InvalidGraphError(f'An edge {way} "{name}", which is not a node.{hint}')
        if all(source != START for source, _ in ends):
            raise InvalidGraphError('Nothing leaves START. Add an edge: add_edge(START, "first").')

    def _route_table(self) -> dict[str, NodePlan]:
        fixed: dict[str, list[Hop]] = {}
        for edge in sorted(self._edges, key=lambda edge: edge.kind):
            if edge.kind != "goto":
                fixed.setdefault(edge.source, []).append(Hop(edge.source, edge.target, edge.kind))
        table = {}
        start = NodePlan(START, self._keys.schema(self.state_schema))
        for name, node in {START: start, **self.nodes}.items():
            routes = tuple(self._routes.get(name, ()))
            functions = (node.function, *(route.function for route in routes))
            awaits = any(function and function.is_async for function in functions) or bool(
                node.subgraph and any(inner.awaits for inner in node.subgraph.nodes.values())
            )
            table[name] = replace(
                node, fixed=tuple(fixed.get(name, ())), routes=routes, awaits=awaits
            )
        return table


def _name_of(action: Action) -> str:
    return action.name if isinstance(action, CompiledGraph) else function_name(action)


def _drawn(route: Route) -> Router:
    entries = (route.table or {}).items()
    edges = (Edge(route.source, target, "route", label_text(label)) for label, target in entries)
    return Router(route.source, route.name, tuple(edges))
