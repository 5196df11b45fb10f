"""A node, with the edges that exist only in its function's type or body."""

import ast
from collections.abc import Callable

from edgewise.graph.topology import Edge, Node
from edgewise_codegen.model import Graph, NodeCode, Role
from edgewise_codegen.read.annotations import input_type, literal_names, return_type
from edgewise_codegen.read.behaviour import Behaviour, Jump, node_behaviour, started
from edgewise_codegen.read.callables import callable_name
from edgewise_codegen.read.containers import iterate
from edgewise_codegen.read.draft import Draft, Step
from edgewise_codegen.read.values import UNKNOWN, Builder, Const, Value, force, options, truth

Subgraph = Callable[[Builder], tuple[Graph, list[Jump]] | None]
"""Gives a builder's graph and the jumps that it makes in its parent."""


def add_node(
    draft: Draft, step: Step, given: Value, action: Value | None, subgraph: Subgraph
) -> Const | None:
    """Add the node that `add_node(given, action)` adds, and give its name if that is certain."""
    if action is None:
        action, own = given, callable_name(given)
        written = step.call.arguments.get("node")
        use = step.call.site.at(written) if written else step.call.site
        given = Const(own, None, use) if own else UNKNOWN
    names, step = draft.names(step, given, "node", "This node's name")
    if not names:
        return None
    behaviour = node_behaviour(draft.world, action)
    for name in names:
        _add(draft, step, name, behaviour, subgraph)
    return names[0] if len(names) == 1 else None


def _add(draft: Draft, step: Step, given: Const, behaviour: Behaviour, subgraph: Subgraph) -> None:
    name = str(given.value)
    function = behaviour.function and (behaviour.function.wraps or behaviour.function)
    jumps: list[Jump] = []
    for jump in behaviour.jumps:
        (draft.upward if jump.parent else jumps).append(jump)
    inner = subgraph(behaviour.subgraph) if behaviour.subgraph else None
    understood = behaviour.understood and "error_handler" not in step.values
    if inner:
        graph, upward = inner
        draft.subgraphs[name] = graph
        jumps += upward
        understood = bool(graph.code and all(n.understood for n in graph.code.nodes.values()))
    draft.nodes[name] = Node(
        name,
        function.name if function and not isinstance(function.node, ast.Lambda) else None,
        tuple({write.key: None for write in behaviour.writes}),
        behaviour.role,
        "defer" in step.values and truth(step.values["defer"]) is True,
        inner[0].topology if inner else None,
    )
    draft.code.nodes[name] = NodeCode(
        step.call,
        function.site if function else None,
        bool(function and isinstance(function.node, ast.AsyncFunctionDef)),
        tuple(behaviour.writes),
        understood,
        behaviour.plain,
        behaviour.may_stop,
        behaviour.always_goes,
        tuple(map(started, behaviour.together)),
        behaviour.single and understood,
        behaviour.prompt,
        behaviour.wrapping,
    )
    draft.add(name, step)
    draft.mention("node", given, step, name)
    if function:
        draft.definitions[name] = function.site
    schema = step.values.get("input_schema") or step.values.get("input")
    if schema := schema or (behaviour.function and input_type(behaviour.function)):
        draft.inputs.add(force(schema))
    _add_jumps(draft, step, name, behaviour, jumps)


def _add_jumps(
    draft: Draft, step: Step, name: str, behaviour: Behaviour, jumps: list[Jump]
) -> None:
    function = behaviour.function
    declared = literal_names(return_type(function), inside="Command") if function else []
    if "destinations" in step.values:
        listed = iterate(draft.world, step.values["destinations"])[0]
        declared += [option for value in listed for option in options(value)]
    if not (jumps or declared or behaviour.lost):
        return
    if behaviour.lost and not (declared and all(type(value) is Const for value in declared)):
        place = function.site.place if function else step.call.site.place
        draft.report(place, f'Where "{name}" goes next is known only when it runs.', name)
    sent = {jump.name.value for jump in jumps if jump.send}
    above = {jump.name.value for jump in behaviour.jumps if jump.parent}
    above -= {jump.name.value for jump in jumps}
    named: list[tuple[Role, Value]] = [("send" if j.send else "goto", j.name) for j in jumps]
    for role, target in [*named, *(("declared", value) for value in declared)]:
        if type(target) is not Const or not isinstance(target.value, str):
            continue
        if target.value in above:
            draft.upward.append(Jump(target, parent=True))
            continue
        use = draft.mention(role, target, step, target.value, None, name)
        if role != "declared" or target.value not in sent:
            edge = Edge(name, target.value, "send" if role == "send" else "goto")
            draft.add(edge, step, use)
