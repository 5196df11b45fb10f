"""Checks on what a function's body says about where to go, against what is drawn and declared."""

import ast
from collections.abc import Iterator

from edgewise.graph.topology import END, Edge, Router
from edgewise_codegen.checks.problem import Fix, Problem, found, quoted
from edgewise_codegen.edits.kinds import Disconnect, GotoToEdge, SetLiteral
from edgewise_codegen.model import Code, Graph, Mention, Site


def gotos(graph: Graph, code: Code) -> Iterator[Problem]:
    jumps: dict[object, list[Mention]] = {}
    for mention in code.mentions:
        if mention.role == "goto":
            jumps.setdefault(mention.owner, []).append(mention)
    doubled = set()
    for edge in graph.topology.edges if jumps else ():
        if edge.kind not in ("direct", "route") or edge.source not in jumps or edge.target == END:
            continue
        if edge.source in doubled or edge in graph.uncertain or edge.source in graph.subgraphs:
            continue
        if other := next((m for m in jumps[edge.source] if m.node != edge.target), None):
            doubled.add(edge.source)
            yield _goto_and_edge(graph, edge, other.node or END)
    for name, node in code.nodes.items():
        if node.always_goes and node.plain and name in jumps and name not in doubled:
            message = f"{name} always goes to {quoted(node.always_goes)}. Draw that as an edge."
            fix = Fix("Replace the goto by an edge", (GotoToEdge(graph.id, name),))
            yield found("static-goto", graph, name, message, fix, jumps[name][0].use.place)


def _goto_and_edge(graph: Graph, edge: Edge, target: str) -> Problem:
    message = (
        f"{edge.source} has a goto to {quoted(target)} and an edge to {quoted(edge.target)}. "
        "A goto does not replace the edge, so both are taken."
    )
    fix = Fix(f"Remove the edge to {quoted(edge.target)}", (Disconnect.of(graph.id, edge),))
    return found("goto-and-edge", graph, edge, message, fix if edge.kind == "direct" else None)


def stale_annotations(graph: Graph, code: Code) -> Iterator[Problem]:
    declared: dict[str | Router, dict[str, Mention]] = {}
    given: dict[str | Router, dict[str, str]] = {}
    for mention in code.mentions:
        if mention.owner is None:
            continue
        name = mention.node if mention.label is None else mention.label
        if mention.role in ("literal", "declared"):
            declared.setdefault(mention.owner, {})[name or ""] = mention
        elif mention.role in ("return", "goto", "send"):
            given.setdefault(mention.owner, {})[name or ""] = mention.role
    reported = set()
    for owner, members in declared.items():
        written = code.routers[owner] if isinstance(owner, Router) else code.nodes[owner]
        function, body = written.function, given.get(owner, {})
        if not (function and written.plain) or "destinations" in written.call.arguments:
            continue
        absent = [name for name, role in body.items() if name not in members and role != "send"]
        unused = [name for name in members if name not in body]
        if not written.understood or _is_placeholder(function):
            unused = []
        # There the Literal is the table, and what it lacks is an unmapped route.
        is_table = getattr(written, "form", None) == "literal"
        if (unused or (absent and not is_table)) and function.node not in reported:
            reported.add(function.node)
            kept = [name for name in members if name not in unused]
            yield _stale(graph, owner, function, absent, unused, (*kept, *absent))


def _is_placeholder(function: Site) -> bool:
    """A router that was just drawn returns its first label until someone writes it."""
    match getattr(function.node, "body", None):
        case [ast.Return(answer)] | [ast.Expr(ast.Constant()), ast.Return(answer)]:
            return isinstance(answer, ast.Constant | ast.Name | ast.List)
    return False


def _stale(
    graph: Graph,
    owner: str | Router,
    function: Site,
    absent: list[str],
    unused: list[str],
    members: tuple[str, ...],
) -> Problem:
    name = getattr(function.node, "name", "The function")
    faults = [f"can answer {quoted(*absent)}, which its Literal lacks"] if absent else []
    faults += [f"never answers {quoted(*unused)}, which its Literal lists"] if unused else []
    node, router = (owner.source, owner.name) if isinstance(owner, Router) else (owner, None)
    fix = Fix("Match the Literal to the body", (SetLiteral(graph.id, node, members, router),))
    message = f"{name} {', and '.join(faults)}."
    return found(
        "stale-annotation", graph, owner, message, fix if members else None, function.place
    )
