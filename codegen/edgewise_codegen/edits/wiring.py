"""Write some of a graph's wiring out again as calls, for another graph or another file."""

import ast
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from edgewise.graph.topology import END, START, Edge, Router
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.calls import add_calls, last_call, last_node_call, table_text
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.edits.shape import Shape, join_of
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.style import Style
from edgewise_codegen.edits.tables import mentions_of
from edgewise_codegen.model import Call, Site


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Some nodes of `origin` and the wiring among them, as they are to be written elsewhere.

    `names` maps each node to its new name. An edge to any other node, or to END, leads to `end`
    instead; with no `end` a direct one is dropped and a router's leads to END. Edges from START
    leave `start`, or are dropped. `extra` are direct edges to add, in the new names.
    """

    origin: Step
    names: Mapping[str, str]
    start: str | None = None
    end: str | None = None
    extra: Collection[Edge] = ()

    def shape(self) -> Shape:
        origin = self.origin
        topology = origin.graph.topology
        routed = {edge for router in topology.routers for edge in router.edges}
        jumps = {
            self._moved(edge)
            for edge in topology.edges
            if edge.kind in ("goto", "send") and edge.source in self.names and edge not in routed
        }
        return Shape(
            {new: origin.want.nodes[old] for old, new in self.names.items()},
            {*self._direct(), *jumps},
            {
                (self._source(router.source), router.name): set(map(self._moved, router.edges))
                for router in self._routers()
            },
            {join_of(sources, target) for sources, target in self._joins()},
            {},
            len(origin.graph.unresolved),
        )

    def expressions(self) -> Iterator[tuple[Site, ast.expr]]:
        """The user's own expressions in these calls: functions, settings and computed labels."""
        for name in self.names:
            call = self._node_call(name)
            yield from ((call.site, value) for value in _settings(call).values())
        for router in self._routers():
            call = self._router_call(router)
            yield call.site, call.arguments["path"]
            yield from ((call.site, key) for key in self._keys(router).values())

    def node_calls(self, spell: Callable[[str], str], style: Style) -> list[str]:
        calls = []
        for old, new in self.names.items():
            settings = _settings(self._node_call(old))
            action = style.expression(settings.pop("action"))
            rest = "".join(f", {name}={style.expression(v)}" for name, v in settings.items())
            calls.append(f"add_node({spell(new)}, {action}{rest})")
        return calls

    def edge_calls(self, spell: Callable[[str], str], style: Style) -> list[str]:
        """The calls for edges, routers and joins, grouped by source."""
        calls = [
            (e.source, f"add_edge({spell(e.source)}, {spell(e.target)})") for e in self._direct()
        ]
        for router in self._routers():
            source, path = self._source(router.source), self._router_call(router).arguments["path"]
            table = self._table(router, spell, style)
            arguments = ", ".join(filter(None, (spell(source), style.expression(path), table)))
            calls.append((source, f"add_conditional_edges({arguments})"))
        for sources, target in self._joins():
            calls.append(
                (sources[-1], f"add_edge([{', '.join(map(spell, sources))}], {spell(target)})")
            )
        order = {name: index for index, name in enumerate(self.names.values())}
        return [text for _, text in sorted(calls, key=lambda call: order.get(call[0], -1))]

    def _table(self, router: Router, spell: Callable[[str], str], style: Style) -> str:
        edges = [self._moved(edge) for edge in router.edges]
        form = self.origin.code.routers[router].form
        if form != "dict" and all(edge.label in (None, edge.target) for edge in edges):
            targets = dict.fromkeys(edge.target for edge in edges)
            return f"[{', '.join(map(spell, targets))}]" if form == "list" else ""
        keys = self._keys(router)
        entries: dict[str, str] = {}
        for edge in edges:
            label = edge.target if edge.label is None else edge.label
            written = style.expression(keys[label]) if label in keys else None
            key = written or (spell(END) if label == END else style.string(label))
            entries.setdefault(key, spell(edge.target))
        return table_text(entries)

    def _keys(self, router: Router) -> dict[str | None, ast.expr]:
        """The keys of a dict table that are not plain strings."""
        return {
            mention.label: key
            for mention in mentions_of(self.origin, router, "label")
            if isinstance(key := mention.use.node, ast.expr) and mention.label != END
            if not (isinstance(key, ast.Constant) and isinstance(key.value, str))
        }

    def _node_call(self, name: str) -> Call:
        call = self.origin.node(name).call
        self.origin.check_unlocked(name, call)
        return _spelled_out(call)

    def _router_call(self, router: Router) -> Call:
        code = self.origin.code.routers[router]
        self.origin.check_unlocked(router, code.call)
        if code.form == "unknown":
            raise EditRefused(f"The table at {where(code.call.site)} is known only when it runs.")
        return _spelled_out(code.call)

    def _source(self, name: str) -> str:
        return self.start or START if name == START else self.names[name]

    def _moved(self, edge: Edge) -> Edge:
        # A function's own goto or Send keeps its target until the function is changed.
        outside = edge.target if edge.kind in ("goto", "send") else self.end or END
        return replace(
            edge, source=self._source(edge.source), target=self.names.get(edge.target, outside)
        )

    def _leaves_here(self, source: str) -> bool:
        return source in self.names or (source == START and self.start is not None)

    def _routers(self) -> list[Router]:
        return [r for r in self.origin.graph.topology.routers if self._leaves_here(r.source)]

    def _direct(self) -> list[Edge]:
        moved = [
            self._moved(edge)
            for edge in self.origin.graph.topology.edges
            if edge.kind == "direct" and self._leaves_here(edge.source)
            if edge.target in self.names or self.end is not None
        ]
        return list(dict.fromkeys([*moved, *self.extra]))

    def _joins(self) -> Iterator[tuple[list[str], str]]:
        for join in self.origin.graph.topology.joins:
            sources = [self.names[source] for source in join.sources if source in self.names]
            if sources and (target := self.names.get(join.target, self.end)):
                yield sources, target


def _spelled_out(call: Call) -> Call:
    node = call.site.node
    assert isinstance(node, ast.Call)
    if len(call.arguments) != len(node.args) + len(node.keywords):
        raise EditRefused(f"The call at {where(call.site)} unpacks its arguments.")
    return call


def _settings(call: Call) -> dict[str, ast.expr]:
    """The arguments of `add_node` without the name, the function first."""
    arguments = dict(call.arguments)
    given = arguments.pop("node")
    return {"action": given, **arguments}


def can_be_written_at(excerpt: Excerpt, at: Site, line: int) -> bool:
    """Whether every name in the excerpt means the same in the scope of `at`, from `line` on."""
    local = syntax.local_names(at.scope)
    late = syntax.bound_from(at, line)
    for site, expression in excerpt.expressions():
        names = {name.id for name in syntax.free_names(expression)}
        if site.source is not at.source or names & late:
            return False
        if site.scope is not at.scope:
            theirs = syntax.local_names(site.scope)
            if (names & (theirs | local)) - ({"self"} & theirs & local):
                return False
    return True


def graft(step: Step, excerpt: Excerpt) -> None:
    """Add an excerpt's nodes and wiring to the step's graph."""
    last = last_call(step)
    after = last_node_call(step, (value for _, value in excerpt.expressions()))
    style = step.patch(last.site).style
    add_calls(step, after, excerpt.node_calls(lambda name: step.spell(name, after.site), style))
    add_calls(step, last, excerpt.edge_calls(lambda name: step.spell(name, last.site), style))
    step.want.absorb(excerpt.shape())
