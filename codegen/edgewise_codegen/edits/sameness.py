"""Whether a part gives the same result as a subgraph and written out. If unsure, it is refused."""

import ast
from collections.abc import Collection, Iterable
from dataclasses import replace

from edgewise.graph.topology import END, START, Edge
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.edits.parallel import Moment, TooManyWays, transitions
from edgewise_codegen.edits.runs import named_in_runs
from edgewise_codegen.edits.shape import shown
from edgewise_codegen.edits.side_uses import data_uses, works_out_goto
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Graph


def check_extract(step: Step, nodes: Collection[str]) -> tuple[str, str | None]:
    """The part's entry, and the node or END that follows it."""
    if not nodes:
        raise EditRefused("Select the nodes to extract.")
    for name in nodes:
        step.node(name)
    edges = step.graph.topology.edges
    incoming = [e for e in edges if e.source not in nodes and e.target in nodes]
    outgoing = [e for e in edges if e.source in nodes and e.target not in nodes]
    reached = {edge.target for edge in edges if edge.source in nodes}
    entries = {edge.target for edge in incoming} or {n for n in nodes if n not in reached}
    entry = _only(entries, "entry", "it is entered at")
    onward = _only({e.target for e in outgoing}, "exit", "it leads to") if outgoing else None
    _check_crossings(step, nodes, [*incoming, *outgoing])
    _check_gotos(step, [*incoming, *outgoing])
    _check_runs(step, nodes)
    _check_alone(step.graph, nodes, entry, onward not in (None, END))
    _check_state(step, step)
    state, channels = step.code.state, step.code.channels
    if channels is not None and channels != state.keys.keys():
        raise EditRefused("Some keys are not in the graph's state, and would not reach a subgraph.")
    return entry, onward


def check_inline(step: Step, node: str, child: Step) -> tuple[str, str | None, str | None]:
    """The subgraph's entry, then either the child that takes over the node's edges, or its END."""
    topology = child.graph.topology
    starts = [edge for edge in topology.edges if edge.source == START]
    entry = _only({edge.target for edge in starts}, "entry", "it begins at")
    if any(edge.kind != "direct" for edge in starts) or entry == END:
        raise EditRefused("The subgraph needs one entry, but it begins with a router or is empty.")
    call = step.node(node).call
    compiles = [one for one in child.code.calls if one.method == "compile"]
    options = [
        k for one in (call, *compiles) for k in one.arguments if k not in ("node", "action", "name")
    ]
    options += [k for k in child.code.creation.arguments if k.startswith(("input", "output"))]
    if options:
        raise EditRefused(
            f'"{node}" has {options[0]}, which its nodes would not have on their own.'
        )
    edges = [edge for edge in step.graph.topology.edges if node in (edge.source, edge.target)]
    _check_crossings(step, [node], edges)
    _check_crossings(child, child.code.nodes, [])
    _check_gotos(step, edges)
    _check_gotos(child, topology.edges)
    _check_runs(step, [node])
    _check_alone(step.graph, [node], node, False)
    _check_state(step, child)

    leaving = {edge.source for edge in topology.edges}
    exits = [edge for edge in topology.edges if edge.target == END]
    ends = [Edge(name, END) for name in child.code.nodes if name not in leaving]
    outgoing = [edge for edge in edges if edge.source == node]
    if any(edge.target != END for edge in outgoing):
        closed = replace(child.graph, topology=replace(topology, edges=(*topology.edges, *ends)))
        _check_alone(closed, child.code.nodes, entry, True)
    if not outgoing or (len(outgoing) == 1 and outgoing[0].kind == "direct"):
        onward = outgoing[0].target if outgoing else END
        return entry, None, f"{node}__{entry}" if onward == node else onward
    last = _only({edge.source for edge in (*exits, *ends)}, "exit", "it ends at")
    if any(e.source == last and e != Edge(last, END) for e in topology.edges):
        raise EditRefused(f'"{last}" chooses whether to end, and "{node}" chooses again after it.')
    return entry, last, None


def _only(names: Collection[str], what: str, lead: str) -> str:
    if len(names) != 1:
        listed = " and ".join(map(shown, sorted(names))) or "no node"
        raise EditRefused(f"The part needs exactly one {what}, but {lead} {listed}.")
    return next(iter(names))


def _check_crossings(step: Step, nodes: Collection[str], border: Iterable[Edge]) -> None:
    """Refuse what means something else on the other side of a subgraph's border."""
    for item in step.graph.unresolved:
        raise EditRefused(f"Not all wiring is known, so the result might change. {item.reason}")
    if any(edge.kind == "send" for edge in border):
        raise EditRefused("A Send crosses the part's border, so it runs beside copies of itself.")
    for join in step.graph.topology.joins:
        if len({source in nodes for source in join.sources}) > 1:
            raise EditRefused(
                f"The join at {shown(join.target)} also waits for a parallel sibling."
            )
    paused = [m.node for m in step.code.mentions if m.role == "interrupt" and m.node in nodes]
    if paused or step.code.pauses_anywhere:
        raise EditRefused("The graph's interrupt lists cover this part, and would no longer do so.")
    for name in nodes:
        function = step.code.nodes[name].function
        for part in ast.walk(function.node) if function else ():
            if function and isinstance(part, ast.Attribute) and part.attr == "PARENT":
                raise EditRefused(f'"{name}" ({where(function)}) would act on another parent.')


def _check_gotos(step: Step, edges: Iterable[Edge]) -> None:
    """These edges get new targets, so a `goto` must spell its target, and only as that."""
    for edge in (edge for edge in edges if edge.kind == "goto" and edge.target != END):
        named = [m for m in step.owned.get(edge.source, ()) if m.node == edge.target]
        if any(works_out_goto(step, mention) for mention in named):
            raise EditRefused(
                f"{shown(edge.source)} works out its goto, which would have to change."
            )
        if uses := data_uses(step, named):
            raise EditRefused(
                f"The goto of {shown(edge.source)} would change, and {where(*uses)} also uses it."
            )


def _check_runs(step: Step, nodes: Collection[str]) -> None:
    given, tested = named_in_runs(step, nodes)
    if given:
        raise EditRefused(f"The run at {where(*given)} names a node that would be gone.")
    if tested:
        step.draft.notices.append(f"The code at {where(*tested)} may look for a node that is gone.")


def _check_alone(graph: Graph, nodes: Collection[str], entry: str, must_exit: bool) -> None:
    """Nothing runs beside the part. With `must_exit`, it always leaves, as its last act."""
    part = set(nodes)
    try:
        for now, following in transitions(graph, (START, entry)):
            _check_moment(following, part, must_exit)
            if must_exit and now.running & part and not following.running:
                last = " or ".join(map(shown, sorted(now.running)))
                raise EditRefused(f"The part needs one exit, but a run can also stop at {last}.")
    except TooManyWays:
        raise EditRefused("The graph branches too much to be sure of the same result.") from None


def _check_moment(moment: Moment, part: set[str], must_exit: bool) -> None:
    inside = (moment.running | moment.deferred) & part
    beside = moment.running - part - (set() if must_exit else {END})
    if inside and beside:
        node, other = shown(min(inside)), min(beside)
        if other == END:
            raise EditRefused(f"The part needs one exit, but one branch ends while {node} runs.")
        raise EditRefused(
            f"{node} can run in parallel with {shown(other)}, so moving it could change the result."
        )


def _check_state(parent: Step, child: Step) -> None:
    for key, reducer in child.want.keys.items():
        if key not in parent.want.keys or parent.want.keys[key] != reducer:
            raise EditRefused(
                f'The subgraph has its own key "{key}", which its parent would share.'
            )
    if parent.graph.dialect != "langgraph":
        return
    if not (parent.code.state.closed and child.code.state.closed):
        raise EditRefused("The state's keys cannot all be read, so the result might change.")
    removes = any("RemoveMessage" in s.text for s in parent.draft.module.sources.values())
    for key, reducer in child.want.keys.items():
        if reducer and (removes or not reducer.endswith("add_messages")):
            raise EditRefused(
                f'On LangGraph a subgraph hands all of "{key}" to its reducer again, so the result '
                "would change."
            )
