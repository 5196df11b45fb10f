"""Rename a node in every place that names it."""

from collections.abc import Iterator, Mapping

from edgewise.graph.topology import Router
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.calls import node_of
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.function_renaming import rename_function
from edgewise_codegen.edits.functions import (
    identifier_for,
    is_own,
    numbered,
)
from edgewise_codegen.edits.kinds import EditRefused, RenameNode
from edgewise_codegen.edits.lookup import code_of, every_graph, where
from edgewise_codegen.edits.mentions import respell, respell_all
from edgewise_codegen.edits.nodes import check_new_name
from edgewise_codegen.edits.parallel import runs_beside
from edgewise_codegen.edits.prompts import move_prompt
from edgewise_codegen.edits.runs import named_in_runs
from edgewise_codegen.edits.shape import RouterId, router_id
from edgewise_codegen.edits.side_uses import rename_side_uses, side_uses
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.tables import (
    TableChange,
    answers_any_node,
    change_table,
    other_uses,
    table_of,
)
from edgewise_codegen.model import Call, Mention


def rename_node(draft: Draft, edit: RenameNode) -> None:
    old, new = edit.name, edit.new_name
    if draft.look(edit.graph).node(old) and old == new:
        return
    with draft.step(edit.graph) as step:
        _rename(step, {old: new}, keep_labels=False)
        step.notices += _order_notices(step, old, new)
        if step.graph.unresolved:
            step.notices.append(
                f'Some wiring is known only when the module runs. If it names "{old}", change '
                "that in the code."
            )
    draft.renamed[next((k for k, now in draft.renamed.items() if now == old), old)] = new
    move_prompt(draft, edit)


def rename_copies(draft: Draft, graph: str, names: Mapping[str, str]) -> None:
    """Rename nodes that are about to join another graph. Their labels and prompts stay."""
    code = draft.look(graph).code
    labels = {label for router in code.routers for label in table_of(router)}
    # A label's table may be written anew, and a name that is in use must be given up first.
    rounds: dict[tuple[bool, bool], dict[str, str]] = {}
    for old, new in names.items():
        if old != new:
            rounds.setdefault((new in code.nodes, old in labels), {})[old] = new
    for turn in sorted(rounds):
        with draft.step(graph) as step:
            _rename(step, rounds[turn], keep_labels=True)


def _rename(step: Step, names: Mapping[str, str], *, keep_labels: bool) -> None:
    mentions: dict[str | None, list[Mention]] = {old: [] for old in names}
    for old, new in names.items():
        check_new_name(step, new)
        if (call := step.node(old).call).method != "add_sequence":
            step.check_unlocked(old, call)
    for mention in step.code.mentions:
        if mention.node in mentions:
            mentions[mention.node].append(mention)
    relabelled: set[RouterId] = set()
    for router in step.graph.topology.routers:
        point = {}
        for old in (label for label, to in table_of(router).items() if label == to and to in names):
            own = [mention for mention in step.owned.get(router, ()) if mention.label == old]
            if not keep_labels and _label_can_follow(step, router, own):
                mentions[old] += own
                relabelled.add(router_id(router))
            elif step.code.routers[router].form != "dict":
                point[old] = names[old]
                mentions[old] = [mention for mention in mentions[old] if mention not in own]
        if point:
            change_table(step, router, TableChange(point=point))
    functions: set[str] = set()
    for old, new in names.items():
        _respell(step, mentions[old], old, new)
        rename_side_uses(step, mentions[old], old, new)
        _rename_in_runs(step, old, new)
        _rename_own_function(step, old, new, functions)
    step.want.rename(names, relabelled)


def _label_can_follow(step: Step, router: Router, own: list[Mention]) -> bool:
    """Whether a label that is the node's name can change with it: every answer is in sight."""
    code = step.code.routers[router]
    if answers_any_node(step, router):
        return True
    if code.function is None or not code.understood or any(side_uses(step, own)):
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
    """Rename the node in calls such as `invoke(..., interrupt_before=[...])`."""
    given, unsure = named_in_runs(step, [old])
    if sum(old in code_of(graph).nodes for graph in every_graph(step.draft.module).values()) > 1:
        given, unsure = [], given + unsure
    for site in given:
        respell(step, site, new)
    if unsure:
        step.notices.append(
            f'"{old}" is still written at {where(*unsure)}. See whether that is the node.'
        )


def _rename_own_function(step: Step, old: str, new: str, taken: set[str]) -> None:
    function = step.code.nodes[old].function
    if (
        function
        and is_own(step, function)
        and getattr(function.node, "name", "") != identifier_for(new)
    ):
        taken.add(name := numbered(identifier_for(new), taken, step.code.creation.site))
        rename_function(step, function, name)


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
