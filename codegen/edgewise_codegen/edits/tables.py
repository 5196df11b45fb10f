"""Change a router's table, whichever way it is written, and keep its `Literal` in step."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from edgewise.graph.topology import END, Edge, Router
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.calls import add_argument, table_text
from edgewise_codegen.edits.candidates import MATCH_ROUTER, Candidates
from edgewise_codegen.edits.functions import only_result
from edgewise_codegen.edits.items import Items
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.lookup import code_of, every_graph, where
from edgewise_codegen.edits.mentions import container_of, remove_mentions, respell
from edgewise_codegen.edits.shape import router_id
from edgewise_codegen.edits.side_uses import container_uses
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.style import Style
from edgewise_codegen.model import Mention, RouterCode, Site


@dataclass(frozen=True, slots=True)
class TableChange:
    """By label: entries to drop, to point at another node, to give another label, and to add."""

    drop: Collection[str] = ()
    point: Mapping[str, str] = field(default_factory=dict)
    relabel: Mapping[str, str] = field(default_factory=dict)
    add: Mapping[str, str] = field(default_factory=dict)

    def applied(self, table: Mapping[str, str]) -> dict[str, str]:
        kept = {label: target for label, target in table.items() if label not in self.drop}
        changed = {self.relabel.get(k, k): self.point.get(k, target) for k, target in kept.items()}
        return {**changed, **self.add}


def table_of(router: Router) -> dict[str, str]:
    return {edge.label: edge.target for edge in router.edges if edge.label is not None}


def mentions_of(step: Step, router: Router, *roles: str) -> list[Mention]:
    return [mention for mention in step.owned.get(router, ()) if mention.role in roles]


def other_uses(step: Step, code: RouterCode) -> list[RouterCode]:
    """The other routers, in any graph, that have the same function."""
    return [
        other
        for graph in every_graph(step.draft.module).values()
        for other in code_of(graph).routers.values()
        if other is not code and other.function and code.function
        if other.function.node is code.function.node
    ]


def answers_any_node(step: Step, router: Router) -> bool:
    """Whether a router has no table, and may give names that only a run can tell."""
    code = step.code.routers[router]
    return code.form == "none" and not code.understood


def placeholder(labels: Collection[str], literal: str, style: Style) -> tuple[str, str]:
    """The return type and result of a router that the user has not written yet."""
    if not labels:
        return "list[str]", "[]"
    spelled = [style.string(label) for label in labels]
    return f"{literal}[{', '.join(spelled)}]", spelled[0]


def is_placeholder(step: Step, router: Router) -> bool:
    code, labels = step.code.routers[router], list(table_of(router))
    if code.function is None or code.form != "dict" or other_uses(step, code):
        return False
    result = only_result(step, code.function)
    if isinstance(result, ast.List):
        return not result.elts and not labels
    declared = [mention.label for mention in mentions_of(step, router, "literal")]
    return isinstance(result, ast.Constant) and declared == labels and [result.value] == labels[:1]


def change_table(step: Step, router: Router, change: TableChange) -> None:
    """Change the table. Where the router's own code names a relabelled entry, it is left."""
    code, old = step.code.routers[router], table_of(router)
    step.check_unlocked(router, code.call)
    new = change.applied(old)
    step.want.routers[router_id(router)] = {
        *(edge for edge in router.edges if edge.label is None),
        *(Edge(router.source, target, "route", label) for label, target in new.items()),
    }
    answers = {m.label: m for m in mentions_of(step, router, "return")}
    answered = [answers[label] for label in change.drop if label in answers]
    plain = all(label == target for label, target in new.items())
    shared = other_uses(step, code)
    elsewhere = container_uses(step, code.table) if code.table else []
    if elsewhere and code.form == "list" and not plain:
        # The code that also uses the list would get a dict.
        written = code.call.arguments["path_map"]
        step.patch(code.call.site).replace(written, _written_out(step, router, new))
    elif code.form in ("dict", "list", "unknown"):
        _change_display(step, router, change, plain)
        if elsewhere:
            step.notices.append(f"The code at {where(*elsewhere)} also uses this table.")
    elif answered or shared or not (plain and new and _literal_is_table(step, router)):
        if answers_any_node(step, router):
            _limit_answers(step, router, change)
        add_argument(step, code.call, "path_map", _written_out(step, router, new))
    if code.function and is_placeholder(step, router):
        _rewrite_placeholder(step, code.function, new)
        return
    if not shared:
        _change_literal(step, router, change, answers.keys())
    if router.name == MATCH_ROUTER:
        listed = Candidates.of(step, router)
        settled = listed.change(change.drop, change.add, change.relabel) if listed else ()
        answered = [mention for mention in answered if mention.label not in settled]
        step.notices += [
            f'{MATCH_ROUTER} never answers "{label}". It answers with the name of a prompt in its '
            f"list ({where(code.call.site)}), or with its fallback."
            for label in change.add
            if label not in settled and label not in answers
        ]
    step.notices += [
        f'{router.name} still answers "{mention.label}" ({where(mention.use)}), which now leads '
        "nowhere."
        for mention in answered
    ]


def _written_out(step: Step, router: Router, table: dict[str, str]) -> str:
    sent = {
        edge.target: edge.target
        for edge in router.edges
        if edge.label is None and edge.target in step.want.nodes
    }
    at = step.code.routers[router].call.site
    return table_text({_label(step, k, at): step.spell(v, at) for k, v in (table | sent).items()})


def _limit_answers(step: Step, router: Router, change: TableChange) -> None:
    """To add a label begins a table. Any other change would make one that lacks answers."""
    subject = f"{router.name} ({where(step.code.routers[router].call.site)}) works out its answer"
    if not change.add:
        raise EditRefused(
            f"{subject}, and a table would shut the others out. Add its labels first."
        )
    step.notices.append(f"{subject}, and now has a table. Add a label for each other answer.")


def _literal_is_table(step: Step, router: Router) -> bool:
    """Whether changing the router's `Literal` is all that it takes to change its edges."""
    code, members = step.code.routers[router], mentions_of(step, router, "literal")
    return code.form == "literal" and code.understood and all(container_of(m.use) for m in members)


def _label(step: Step, label: str, at: Site, keys: Collection[ast.expr | None] = ()) -> str:
    """A label as source: a truth value or a number where the table's other keys are."""
    kinds = {type(key.value) if isinstance(key, ast.Constant) else str for key in keys}
    if kinds == {bool} and label in ("True", "False"):
        return label
    if kinds == {int} and label.isdecimal():
        return label
    return step.spell(END, at) if label == END else step.patch(at).style.string(label)


def _change_display(step: Step, router: Router, change: TableChange, plain: bool) -> None:
    code = step.code.routers[router]
    table = code.table
    if table is None or not isinstance(table.node, ast.Dict | ast.List):
        raise EditRefused(
            f"The table of {router.name} ({where(code.call.site)}) is worked out by code, so it "
            "can only be changed there."
        )
    patch = step.patch(table)
    items = Items.of(patch, table.node)
    mentions = mentions_of(step, router, "table", "listed")
    entries = {m.label or "": m.use for m in mentions if m.use.node in items.nodes}
    for label in {*change.drop, *change.point, *change.relabel} - entries.keys():
        raise EditRefused(f'"{label}" is not written out in the table at {where(table)}.')
    if change.drop:
        items.remove([entries[label].node for label in change.drop])
    if isinstance(table.node, ast.Dict):
        for label, target in change.point.items():
            patch.replace(entries[label].node, step.spell(target, table))
        for label, new_label in change.relabel.items():
            key = table.node.keys[items.nodes.index(entries[label].node)]
            assert key is not None
            respell(step, table.at(key), new_label)
    elif plain:
        for label, target in change.point.items():
            patch.replace(entries[label].node, step.spell(target, table))
        items.append(*(step.spell(target, table) for target in change.add.values()))
        return
    else:
        start, end = patch.span(table.node)
        patch.splice(start, start + 1, "{")
        patch.splice(end - 1, end, "}")
        for label, use in entries.items():
            written = patch.code(use.node)
            key_text = (
                patch.style.string(change.relabel[label]) if label in change.relabel else None
            )
            value = step.spell(change.point[label], table) if label in change.point else written
            patch.replace(use.node, f"{key_text or written}: {value}")
    keys = getattr(table.node, "keys", ())
    added = change.add.items()
    items.append(*(f"{_label(step, k, table, keys)}: {step.spell(v, table)}" for k, v in added))


def _rewrite_placeholder(step: Step, function: Site, labels: Collection[str]) -> None:
    patch, node = step.patch(function), function.node
    result = only_result(step, function)
    assert isinstance(node, ast.FunctionDef)
    assert result is not None
    literal = step.imported("typing", "Literal", function) if labels else ""
    returns, value = placeholder(labels, literal, patch.style)
    if node.returns:
        patch.replace(node.returns, returns)
    if patch.code(result) != value:
        patch.replace(node.body[0], f"return {value}")


def _change_literal(
    step: Step, router: Router, change: TableChange, answered: Collection[str | None]
) -> None:
    """Follow the table in the function's own `Literal`, but keep what its body returns."""
    code = step.code.routers[router]
    members = mentions_of(step, router, "literal")
    if code.form != "literal":
        # An alias may also be the type of a model's answer.
        own = code.function and code.function.node
        members = [m for m in members if own in syntax.ancestors(m.use.source, m.use.node)]
    if not members:
        return
    if code.understood:
        gone = [m for m in members if m.label in change.drop and m.label not in answered]
        remove_mentions(step, gone)
    declared, last = {member.label for member in members}, members[-1].use
    if (literal := container_of(last)) and isinstance(getattr(last.node, "value", ""), str):
        patch = step.patch(last)
        added = [patch.style.string(label) for label in change.add if label not in declared]
        Items.of(patch, literal).append(*added)
