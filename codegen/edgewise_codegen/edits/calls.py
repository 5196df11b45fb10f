"""Add, rewrite and remove calls on a builder, whether they are statements or links of a chain."""

import ast
from collections.abc import Iterable, Iterator, Mapping

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.items import Items
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.edits.patch import Patch, Span, wrappable
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Call

NODE_METHODS = ("add_node", "add_sequence")


def node_of(call: Call) -> ast.Call:
    assert isinstance(call.site.node, ast.Call)
    return call.site.node


def last_call(step: Step, methods: tuple[str, ...] | None = None) -> Call:
    """The call that new wiring follows: the last sure one, of `methods` if they are given."""
    calls = step.code.calls
    compiled = next((i for i, call in enumerate(calls) if call.method == "compile"), len(calls))
    for call in reversed(calls[:compiled]):
        if (not methods or call.method in methods) and _can_be_followed(step, call):
            return call
    return step.code.creation


def last_node_call(step: Step, needed: Iterable[ast.expr]) -> Call:
    """The call that a new node follows: the last node's, if the `needed` code can be used there."""
    after, last = last_call(step, NODE_METHODS), last_call(step)
    names = {name.id for value in needed for name in syntax.free_names(value)}
    elsewhere = after.site.scope is not last.site.scope
    late = names & syntax.bound_from(after.site, syntax.last_line(after.site.statement) + 1)
    return last if elsewhere or late else after


def _can_be_followed(step: Step, call: Call) -> bool:
    site, creation = call.site, step.code.creation.site
    if call.shared or site.source is not creation.source:
        return False
    if site.scope is creation.scope:
        block = syntax.block_of(site.source, creation.statement)
        return syntax.index_in(block, site.statement) >= 0
    sure = not any(item.place == site.place for item in step.graph.unresolved)
    body = site.scope.body if site.scope else site.source.tree.body
    return sure and isinstance(body, list) and site.statement in body


def builder_name(step: Step, call: Call) -> str | None:
    """The builder as a statement after `call` would name it; None inside a chain."""
    patch, statement = step.patch(call.site), call.site.statement
    if call is not step.code.creation:
        return patch.code(syntax.chain_root(node_of(call))) if call.alone else None
    match statement:
        case ast.Assign([target, *_], value) | ast.AnnAssign(target, value=value):
            return patch.code(target) if value is call.site.node else None
    return None


def add_calls(step: Step, after: Call, calls: list[str]) -> None:
    """Add `method(arguments)` calls right after another."""
    patch = step.patch(after.site)
    if (builder := builder_name(step, after)) is None:
        _add_links(patch, after, calls)
        return
    wired = any(call.method not in (*NODE_METHODS, "compile") for call in step.code.calls)
    lines: list[str] = []
    for call in calls:
        if not wired and not call.startswith(NODE_METHODS):
            lines.append("")
            wired = True
        lines.append(f"{builder}.{call}")
    patch.add_after(after.site.statement, lines)


def _add_links(patch: Patch, after: Call, calls: list[str]) -> None:
    node = node_of(after)
    end = patch.span(node).end
    start = _link(patch, node).start if after.method != "StateGraph" else patch.span(node).start
    if patch.before(start).strip():
        patch.insert(end, "".join(f".{call}" for call in calls))
    elif patch.after(end) or patch.span(after.site.statement).end == end:
        indent, join = patch.indent_at(start), ""
        if patch.before(patch.line_start(start) - 1).endswith("\\"):
            join = " \\"
        patch.splice(end, end, "".join(f"{join}\n{indent}.{wrappable(call)}" for call in calls))
    else:
        below = patch.next_line(end)
        patch.splice(below, below, patch.indented([f".{call}" for call in calls], start))


def _link(patch: Patch, node: ast.Call) -> Span:
    """A method call from its dot to its closing bracket."""
    return Span(patch.text.rindex(".", 0, patch.span(node.func).end), patch.span(node).end)


def rewrite_call(step: Step, call: Call, text: str) -> None:
    """Put `method(arguments)` in the place of a call, which keeps its comments above it."""
    patch = step.patch(call.site)
    start, end = _link(patch, node_of(call))
    if comments := patch.comments(start, end):
        above, indent = patch.line_start(start), patch.indent_at(start)
        patch.splice(above, above, "".join(f"{indent}{comment}\n" for comment in comments))
    patch.write(start + 1, end, text)


def remove_calls(step: Step, calls: Iterable[Call]) -> None:
    doomed = {call.site.node: call for call in calls}
    for call in doomed.values():
        patch, statement = step.patch(call.site), call.site.statement
        if not isinstance(node_of(call).func, ast.Attribute):
            raise EditRefused(f"{where(call.site)} does not call the builder directly.")
        if isinstance(statement, ast.Expr) and all(c in doomed for c in _links(statement.value)):
            patch.drop(statement)
            continue
        start, end = _link(patch, node_of(call))
        if not patch.before(start).strip() and patch.after(end) in ("", "\\"):
            if patch.after(end) or not patch.before(patch.line_start(start) - 1).endswith("\\"):
                patch.drop_lines(start, end)
                continue
            start = len(patch.text[: patch.line_start(start)].rstrip("\\\n \t"))
        patch.splice(start, end, "")


def _links(node: ast.expr) -> Iterator[ast.expr]:
    yield node
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        inner = node.func.value
        if isinstance(inner, ast.Call):
            yield from _links(inner)


def add_argument(step: Step, call: Call, name: str, text: str) -> None:
    """Give a call its next positional argument, by name if others are given by name."""
    node, patch = node_of(call), step.patch(call.site)
    if name in call.arguments:
        patch.replace(call.arguments[name], text)
    else:
        Items.of(patch, node).append(f"{name}={text}" if node.keywords else text)


def table_text(entries: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{label}: {target}" for label, target in entries.items()) + "}"
