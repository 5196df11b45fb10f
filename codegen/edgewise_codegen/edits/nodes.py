"""Add and rename nodes."""

import ast
from collections.abc import Iterator

from edgewise.graph.topology import END, START, Router
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.calls import NODE_METHODS, add_calls, last_call, last_node_call, node_of
from edgewise_codegen.edits.draft import Draft, Step, code_of, every_graph, where
from edgewise_codegen.edits.expressions import parse_expression, require_names
from edgewise_codegen.edits.functions import (
    add_function,
    function_name,
    identifier_for,
    is_own,
    rename_function,
    spare_function,
    update_type,
)
from edgewise_codegen.edits.kinds import AddNode, EditRefused, RenameNode
from edgewise_codegen.edits.mentions import respell, respell_all
from edgewise_codegen.edits.parallel import runs_beside
from edgewise_codegen.edits.shape import RouterId, router_id
from edgewise_codegen.edits.tables import TableChange, change_table, other_uses, table_of
from edgewise_codegen.model import Call, Mention

_LONGEST = 200


def check_text(text: str, what: str) -> None:
    if not text.strip():
        raise EditRefused(f"A {what} cannot be empty.")
    if len(text) > _LONGEST:
        raise EditRefused(f"A {what} can have at most {_LONGEST} characters.")
    if not text.replace("\u3000", " ").isprintable():
        raise EditRefused(f"A {what} cannot hold line breaks or control characters.")


def check_new_name(step: Step, name: str) -> None:
    check_text(name, "node's name")
    if name in (START, END, "__interrupt__", "*"):
        raise EditRefused(f'"{name}" is reserved. Choose another name.')
    if ":" in name or "|" in name:
        raise EditRefused('A node\'s name cannot hold ":" or "|", which mark paths in subgraphs.')
    if name in step.code.nodes:
        raise EditRefused(f'The graph already has a node "{name}".')


def add_node(draft: Draft, edit: AddNode) -> None:
    with draft.step(edit.graph) as step:
        create_node(step, edit)


def create_node(step: Step, edit: AddNode) -> None:
    check_new_name(step, edit.name)
    expression = None if edit.function is None else parse_expression(edit.function, "function")
    after = last_node_call(step, [expression]) if expression else last_call(step, NODE_METHODS)
    style = step.patch(after.site).style
    if expression:
        require_names(step, expression, after.site)
        action = style.expression(expression)
    elif spare_function(step, action := identifier_for(edit.name)):
        step.notices.append(f'"{edit.name}" runs {action}, which was already in the file.')
    else:
        action = function_name(step, edit.name)
        add_function(step, action, update_type(step), "{}")
    unnamed = after.method == "add_node" and "action" not in after.arguments
    name = "" if unnamed and action == edit.name else f"{style.string(edit.name)}, "
    add_calls(step, after, [f"add_node({name}{action})"])
    step.want.nodes[edit.name] = False
    step.open_sources.add(edit.name)


def rename_node(draft: Draft, edit: RenameNode, *, keep_labels: bool = False) -> None:
    old, new = edit.name, edit.new_name
    if draft.look(edit.graph).node(old) and old == new:
        return
    with draft.step(edit.graph) as step:
        code = step.node(old)
        check_new_name(step, new)
        if code.call.method != "add_sequence":
            step.check_unlocked(old, code.call)
        mentions = [mention for mention in step.code.mentions if mention.node == old]
        relabelled: set[RouterId] = set()
        for router in step.graph.topology.routers:
            if table_of(router).get(old) != old:
                continue
            own = [m for m in step.code.mentions if m.label == old and m.owner == router]
            if not keep_labels and _label_can_follow(step, router, own):
                mentions += own
                relabelled.add(router_id(router))
            elif step.code.routers[router].form != "dict":
                change_table(step, router, TableChange(point={old: new}))
                mentions = [mention for mention in mentions if mention not in own]
        _respell(step, mentions, old, new)
        _rename_in_runs(step, old, new)
        step.want.rename({old: new}, relabelled)
        _rename_own_function(step, old, new)
        step.notices += _order_notices(step, old, new)
        if step.graph.unresolved:
            step.notices.append(
                f'Some wiring is known only when the module runs. If it names "{old}", change '
                "that in the code."
            )
    draft.renamed[next((k for k, now in draft.renamed.items() if now == old), old)] = new


def _label_can_follow(step: Step, router: Router, own: list[Mention]) -> bool:
    """Whether a label that is the node's name can change with it: every answer is in sight."""
    code = step.code.routers[router]
    if code.function is None or not code.understood:
        return False
    mine = step.code.routers.values()
    for other in other_uses(step, code):
        if (other.form == "dict") != (code.form == "dict") or not any(other is r for r in mine):
            return False
    if code.form != "dict":
        return True
    key, target = (
        {m.literal.node for m in own if m.role == role and m.literal} for role in ("label", "table")
    )
    return bool(key & target) and not other_uses(step, code)


def _respell(step: Step, mentions: list[Mention], old: str, new: str) -> None:
    """Write the new name everywhere, and give one to a node that went by its function's."""
    call = step.code.nodes[old].call
    own = next(mention for mention in mentions if mention.role == "node")
    if own.literal is None and "action" not in call.arguments:
        mentions = [mention for mention in mentions if mention.use.node is not own.use.node]
        if call.method == "add_sequence":
            _name_in_sequence(step, call, old, new)
        else:
            patch = step.patch(call.site)
            start, name = patch.span(call.arguments["node"]).start, patch.style.string(new)
            between = ", " if patch.before(start).strip() else f",\n{patch.indent_at(start)}"
            patch.insert(start, name + between + ("" if node_of(call).args else "action="))
    respell_all(step, mentions, new)


def _name_in_sequence(step: Step, call: Call, old: str, new: str) -> None:
    """A bare function in `add_sequence` takes a name by becoming a pair."""
    patch = step.patch(call.site)
    listed = getattr(call.arguments.get("nodes"), "elts", ())
    function = next((item for item in listed if syntax.last_name(item) == old), None)
    if function is None:
        raise EditRefused(f'The sequence at {where(call.site)} does not list "{old}" itself.')
    patch.replace(function, f"({patch.style.string(new)}, {patch.code(function)})")


def _rename_in_runs(step: Step, old: str, new: str) -> None:
    """Rename the node in calls such as `invoke(..., interrupt_before=[...])` in its module."""
    graphs = every_graph(step.draft.module).values()
    if sum(old in code_of(graph).nodes for graph in graphs) > 1:
        return
    site = step.code.creation.site
    known = {mention.use.node for mention in step.code.mentions if mention.role == "interrupt"}
    for word in ("as_node", "interrupt_after", "interrupt_before"):
        for statement in syntax.statements_with(site.source, word):
            given = [
                k.value for k in ast.walk(statement) if isinstance(k, ast.keyword) and k.arg == word
            ]
            for name in (item for value in given for item in getattr(value, "elts", [value])):
                if isinstance(name, ast.Constant) and name.value == old and name not in known:
                    respell(step, site._replace(node=name), new)


def _rename_own_function(step: Step, old: str, new: str) -> None:
    function = step.code.nodes[old].function
    if (
        function
        and is_own(step, function)
        and getattr(function.node, "name", "") != identifier_for(new)
    ):
        rename_function(step, function, function_name(step, new))


def _order_notices(step: Step, old: str, new: str) -> Iterator[str]:
    """Parallel writes apply in the order of the nodes' names."""
    topology = step.graph.topology
    written = {write.key for write in step.code.nodes[old].writes}
    reduced = {key.name for key in topology.keys if key.reducer}
    if step.code.nodes[old].understood:
        reduced &= written
    passed = {
        node.name: keys
        for node in topology.nodes
        if node.name != old and (node.name < old) != (node.name < new)
        if (keys := reduced.intersection(node.writes))
    }
    for other in sorted(runs_beside(step.graph, old) & passed.keys()) if passed else ():
        keys_text = ", ".join(f'"{key}"' for key in sorted(passed[other]))
        yield (
            f'The order of parallel writes changes: "{new}" now writes {keys_text} '
            f'{"before" if new < other else "after"} "{other}", as they apply in order of name.'
        )
