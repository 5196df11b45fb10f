"""Turns the calls made on a builder into a graph."""

import ast
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from edgewise.graph.topology import END, START, Edge, Join, Key, Topology
from edgewise_codegen.model import Code, Graph, Places, Site
from edgewise_codegen.read.annotations import read_schema
from edgewise_codegen.read.behaviour import Jump
from edgewise_codegen.read.containers import iterate
from edgewise_codegen.read.draft import Draft, Step, excerpt, step_of
from edgewise_codegen.read.frames import World
from edgewise_codegen.read.naming import Naming
from edgewise_codegen.read.nodes import add_node
from edgewise_codegen.read.routers import add_router
from edgewise_codegen.read.values import (
    NONE,
    UNKNOWN,
    Builder,
    Class,
    Const,
    Items,
    Value,
    Wire,
    force,
    members,
    text_of,
)

_SCHEMAS = ("input_schema", "output_schema", "input", "output")


class Assembler:
    """Assembles each builder once. `repeats` counts how often each call is made among them."""

    def __init__(self, world: World, naming: Naming, repeats: Mapping[object, int]) -> None:
        self._world = world
        self._naming = naming
        self._repeats = repeats
        self._done: dict[Builder, tuple[Graph, list[Jump]] | None] = {}

    def graph(self, builder: Builder) -> tuple[Graph, list[Jump]] | None:
        """A builder's graph and its jumps in a parent; None for one that is inside itself."""
        builder = self._naming.representative(builder)
        if builder not in self._done:
            self._done[builder] = None
            self._done[builder] = self._assemble(builder)
        return self._done[builder]

    def _assemble(self, builder: Builder) -> tuple[Graph, list[Jump]]:
        creation = step_of(builder.creation, None)
        draft = Draft(self._world, builder.dialect, Code(creation.call))
        routers: set[tuple[str, str]] = set()
        wires = list(builder.wires)
        compiles = [place for place, wire in enumerate(wires) if wire.method == "compile"]
        for place, wire in enumerate(wires):
            step = step_of(wire, self._shared(wire))
            if compiles and place > compiles[-1]:
                step.doubt = (
                    "This comes after compile(), so the compiled graph lacks it. Move it up."
                )
            draft.code.calls.append(step.call)
            self._apply(draft, step, routers)
        for site in builder.escapes:
            draft.report(site.place, _escaped(site))
        placed = all(unresolved.node for unresolved in draft.unresolved.values())
        draft.code.whole = placed and bool(compiles or (wires and not builder.stack))
        topology = Topology(
            tuple(draft.nodes.values()),
            tuple([part for part in draft.wiring if type(part) is Edge]),
            tuple(draft.code.routers),
            tuple(draft.code.joins),
            _add_state(draft, creation),
        )
        names = self._naming.names(builder)
        site = names.site
        graph = Graph(
            names.id,
            site.source.path,
            site.node.lineno,
            builder.dialect,
            topology,
            Places(draft.wiring),
            Places(draft.definitions),
            draft.locked,
            draft.subgraphs,
            tuple(draft.unresolved.values()),
            frozenset(draft.uncertain),
            names.compiled,
            names.factories,
            draft.code,
        )
        return graph, draft.upward

    def _shared(self, wire: Wire) -> str | None:
        if wire.looped:
            return "This is added by a loop. Change the loop in the code."
        if self._repeats.get(wire.arguments.site.node, 0) > 1:
            return (
                "This is added by a function that is called more than once. Change it in the code."
            )
        return None

    def _apply(self, draft: Draft, step: Step, routers: set[tuple[str, str]]) -> None:
        value = step.values.get
        match step.call.method:
            case "add_node":
                add_node(draft, step, value("node", UNKNOWN), value("action"), self.graph)
            case "add_edge":
                _add_edge(draft, step, value("start_key", UNKNOWN), value("end_key", UNKNOWN))
            case "set_entry_point":
                _add_edge(draft, step, Const(START), value("key", UNKNOWN))
            case "set_finish_point":
                _add_edge(draft, step, value("key", UNKNOWN), Const(END))
            case "set_conditional_entry_point":
                add_router(draft, step, START, routers)
            case "add_conditional_edges":
                given = value("source", UNKNOWN)
                sources, step = draft.names(step, given, "source", "This router's source")
                for name, source in {str(source.value): source for source in sources}.items():
                    draft.mention("source", source, step, name)
                    add_router(draft, step, name, routers)
            case "add_sequence":
                self._add_sequence(draft, step)
            case "compile":
                _add_interrupts(draft, step)

    def _add_sequence(self, draft: Draft, step: Step) -> None:
        items, exact = iterate(self._world, step.values.get("nodes", UNKNOWN))
        if not exact:
            draft.unknown(step, "nodes", "This sequence")
            return
        shared = step.call.shared or "This is part of an add_sequence call. Change it in the code."
        step = Step(replace(step.call, shared=shared), step.values, step.doubt)
        names = []
        for item in map(force, items):
            match item:
                case Items([name, action]):
                    names.append(add_node(draft, step, name, action, self.graph))
                case _:
                    names.append(add_node(draft, step, item, None, self.graph))
        for source, target in pairwise(names):
            if source and target:
                _add_edge(draft, step, source, target)


def _add_interrupts(draft: Draft, step: Step) -> None:
    for keyword in ("interrupt_before", "interrupt_after"):
        for name in members(step.values.get(keyword, NONE)):
            if type(name) is not Const or name.value == "*":
                draft.code.pauses_anywhere = True
            elif isinstance(name.value, str):
                draft.mention("interrupt", name, step, name.value)


def _escaped(site: Site) -> str:
    if isinstance(site.node, ast.Call):
        return f"The builder is handed to `{excerpt(site.node.func)}`, which may add more."
    return "Code that cannot be followed gets the builder here, and may change it."


def _add_edge(draft: Draft, step: Step, start: Value, end: Value) -> None:
    first, second = ("start_key", "end_key") if step.call.method == "add_edge" else ("key", "key")
    start = force(start)
    joined = type(start) is Items
    if type(start) is Items:
        sources = [
            name for item in start.items if text_of(name := force(item)) and type(name) is Const
        ]
        if not start.exact or len(sources) < len(start.items):
            step = Step(step.call, step.values, draft.unknown(step, first, "What this join awaits"))
    else:
        sources, step = draft.names(step, start, first, "This edge's source")
    leaves = str(sources[0].value) if len(sources) == 1 else None
    targets, step = draft.names(step, end, second, "This edge's target", leaves)
    # With a choice at both ends, nothing says which source goes with which target.
    if not (sources and targets) or (not joined and len(sources) > 1 and len(targets) > 1):
        return
    for source in sources:
        if source.use:
            draft.mention("source", source, step, str(source.value))
    for name in targets:
        target = str(name.value)
        if name.use:
            draft.mention("target", name, step, target)
        if joined:
            draft.code.joins[Join(tuple(str(s.value) for s in sources), target)] = step.call
        for source in sources:
            edge = Edge(str(source.value), target, "join" if joined else "direct")
            draft.add(edge, step)
            draft.code.edges.setdefault(edge, []).append(step.call)


def _add_state(draft: Draft, creation: Step) -> tuple[Key, ...]:
    state = force(creation.values.get("state_schema", UNKNOWN))
    schema = read_schema(state)
    draft.code.state = schema.code
    for name, key in schema.keys.items():
        if site := schema.code.keys[name].site:
            draft.wiring[key] = draft.definitions[key] = site
        else:
            draft.locked[key] = "This key is not declared in a class of this project."
    given = [force(creation.values[name]) for name in _SCHEMAS if name in creation.values]
    # A node's own input class adds its keys to the graph. `dict` and the like add none.
    taken = [value for value in draft.inputs if type(value) is Class or not _is_builtin(value)]
    schemas = [schema, *(read_schema(value) for value in {*given, *taken} if value is not state)]
    draft.code.other_schemas = tuple(other.code for other in schemas[1:])
    if all(other.code.closed for other in schemas):
        draft.code.channels = frozenset(name for other in schemas for name in other.keys)
    return tuple(schema.keys.values())


def _is_builtin(value: Value) -> bool:
    name = getattr(value, "name", None) or getattr(value, "maker", "")
    return str(name).startswith(("builtins.", "typing.Any", "typing.Dict"))
