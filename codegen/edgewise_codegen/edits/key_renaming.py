"""Rename a state key, or one node's write of a key."""

import ast
import re

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.importers import importers
from edgewise_codegen.edits.key_reads import state_name
from edgewise_codegen.edits.key_uses import (
    class_uses,
    key_uses,
    payload_keys,
    sharing_state,
    state_functions,
    with_helpers,
)
from edgewise_codegen.edits.keys import check_new_key, declaration_of
from edgewise_codegen.edits.kinds import EditRefused, RenameKey, RenameWrite
from edgewise_codegen.edits.lookup import code_of, every_graph, where
from edgewise_codegen.edits.mentions import respell
from edgewise_codegen.edits.prompts import rename_key_in_prompts
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Definition, Place, Site, Source

_MOST_PLACES = 5


def rename_key(draft: Draft, edit: RenameKey) -> None:
    old, new = edit.name, edit.new_name
    if declaration_of(draft.look(edit.graph), old) and old == new:
        return
    with draft.step(edit.graph) as step:
        check_new_key(step, new)
        _check_unshared(step, old)
        functions, others = state_functions(step), importers(step, old)
        uses = [
            *key_uses(step, with_helpers(step, functions), old),
            *payload_keys(step, old, others),
        ]
        for site in _declarations(step, functions, old):
            step.patch(site).replace(site.node, new)
            schema = syntax.ancestors(site.source, site.statement)[0]
            if isinstance(schema, ast.ClassDef):
                uses += class_uses(site.at(schema), old, [*draft.module.sources.values(), *others])
        for use in {use.node: use for use in uses}.values():
            _rename_use(step, use, old, new)
        rename_key_in_prompts(step, old, new)
        step.want.keys[new] = step.want.keys.pop(old)
    if places := _left_behind(draft.look(edit.graph), old, functions, others):
        shown = ", ".join(places[:_MOST_PLACES]) + ", …" * (len(places) > _MOST_PLACES)
        draft.notices.append(f'"{old}" is still written at {shown}. See whether that is the key.')


def _left_behind(look: Step, old: str, functions: list[Site], others: list[Source]) -> list[str]:
    """The lines that still have a key's old name as a string, a field or a keyword."""
    name = re.escape(old)
    forms = [rf"""(["']){name}\1""", rf"{{{name}}}", rf"{name}=(?!=)(?<![\w.]{name}=)"]
    if look.code.state.kind != "typeddict":
        forms.append(rf"\.{name}\b(?!\()")
    texts = {source.path: source.text for source in look.draft.module.sources.values()}
    texts |= {other.path: look.draft.texts.get(other.path, other.text) for other in others}
    # A state that is unpacked into a call finds its parameters by name.
    unpacked = {found for text in texts.values() for found in re.findall(r"\*\*(\w+) *\)", text)}
    if unpacked and not unpacked.isdisjoint(map(state_name, functions)):
        forms.append(rf"\bdef .*[(,] *{name}\b")
    word = re.compile("|".join(forms))
    named = {m.literal.place for m in look.code.mentions if m.node == old and m.literal}
    return [
        f"{path.name}:{number}"
        for path, text in texts.items()
        if old in text
        for number, line in enumerate(text.split("\n"), 1)
        if old in line and word.search(line) and Place(path, number, number) not in named
    ]


def _check_unshared(step: Step, key: str) -> None:
    """A key with the same name in a parent or subgraph is how values pass between them."""
    same = sharing_state(step)
    for parent in every_graph(step.draft.module).values():
        for child in parent.subgraphs.values():
            inside = [any(code_of(graph) is code for code in same) for graph in (parent, child)]
            other = child if inside[0] else parent
            if inside[0] != inside[1] and key in code_of(other).state.keys:
                raise EditRefused(
                    f'The graph "{other.id}" gets "{key}" by that name, and has a state of its '
                    "own. Rename the key in both, in the code."
                )


def _declarations(step: Step, functions: list[Site], key: str) -> list[Site]:
    """The key's name in the state, and in the input, output and node schemas that repeat it."""
    _, site, statement = declaration_of(step, key)
    found = {statement.target: site.at(statement.target)}
    schemas: list[ast.expr | None] = []
    for code in sharing_state(step):
        schemas += [v for k, v in code.creation.arguments.items() if k.startswith(("in", "out"))]
        calls = [call for call in code.calls if getattr(call.site.node, "keywords", None)]
        schemas += [call.arguments.get("input_schema") for call in calls]
    for function in functions:
        if isinstance(function.node, Definition):
            parameter = syntax.state_parameter(function.node)
            schemas.append(parameter.annotation if parameter else None)
    for name in {syntax.last_name(schema) for schema in schemas if schema}:
        for source in step.draft.module.sources.values():
            schema = syntax.binding(source, name) if name else None
            for member in schema.body if isinstance(schema, ast.ClassDef) else ():
                if isinstance(member, ast.AnnAssign) and syntax.last_name(member.target) == key:
                    found[member.target] = Site(source, member.target, member, None)
    return list(found.values())


def _rename_use(step: Step, use: Site, old: str, new: str) -> None:
    patch, node = step.patch(use), use.node
    start, end = patch.span(node)
    if (
        isinstance(node, ast.Constant)
        and new.isidentifier()
        and patch.text[start:end] in (f'"{old}"', f"'{old}'")
    ):
        patch.write(start + 1, end - 1, new)
        return
    parents = syntax.ancestors(use.source, node)
    if isinstance(node, ast.Attribute) and node.attr == old:
        patch.write(end - len(old), end, new)
    elif isinstance(node, ast.Constant) and node.value == old:
        if holder := next((p for p in parents if isinstance(p, ast.JoinedStr)), None):
            _rename_in_f_string(step, use.at(holder), old, new)
        else:
            respell(step, use, new)
    elif keyword := next(
        (k for k in (*parents[:1], *getattr(node, "keywords", ())) if getattr(k, "arg", 0) == old),
        None,
    ):
        assert isinstance(keyword, ast.keyword)
        start = patch.span(keyword).start
        patch.write(start, start + len(old), new)
    else:
        raise EditRefused(f'The code at {where(use)} works out the name "{old}". Change it there.')


def _rename_in_f_string(step: Step, site: Site, old: str, new: str) -> None:
    """Before Python 3.12, positions inside an f-string cannot be trusted."""
    patch = step.patch(site)
    access = re.compile(rf"""(?:\[|\.get\()\s*["']({re.escape(old)})["']""")
    for match in access.finditer(patch.text, *patch.span(site.node)):
        patch.splice(*match.span(1), new)


def rename_write(draft: Draft, edit: RenameWrite) -> None:
    with draft.step(edit.graph) as step:
        sites = {w.site.node: w.site for w in step.node(edit.node).writes if w.key == edit.key}
        if not sites:
            raise EditRefused(f'"{edit.node}" does not write "{edit.key}".')
        for site in sites.values():
            _rename_use(step, site, edit.key, edit.new_key)
