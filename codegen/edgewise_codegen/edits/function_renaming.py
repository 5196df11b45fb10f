"""Rename a function, a method or a module's own name, wherever it is used."""

import ast
import re
from collections.abc import Collection

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Definition, Site, Source


def rename_function(step: Step, function: Site, new_name: str) -> None:
    """Rename a function or method in the files that were read."""
    node, source = function.node, function.source
    if not isinstance(node, Definition):
        raise EditRefused(f"The lambda at {where(function)} has no name to change.")
    holders = syntax.ancestors(source, node)
    holder = next(h for h in holders if isinstance(h, Definition | ast.ClassDef | ast.Module))
    if isinstance(holder, ast.Module):
        rename_global(step, source, node.name, new_name)
    elif isinstance(holder, ast.ClassDef):
        if any(new_name in syntax.bound_by(member) for member in holder.body):
            raise EditRefused(f"{holder.name} already has a {new_name}.")
        rename_definition(step, source, node, new_name)
        paths = [code.call.arguments.get("path") for code in step.code.routers.values()]
        named = [p.value for p in paths if isinstance(p, ast.Attribute) and p.attr == node.name]
        for other in step.draft.module.sources.values():
            owners = {holder.name, *map(syntax.last_name, named)}
            owners |= {"self", "cls"} if other is source else set()
            _rename_attributes(step, other, node.name, new_name, owners)
    else:
        rename_definition(step, source, node, new_name)
        for name in (n for statement in holder.body for n in syntax.free_names(statement)):
            if name.id == node.name:
                step.patch(function).replace(name, new_name)
    if (source.path, node.name) in step.draft.generated:
        step.generated.add((source.path, new_name))


def rename_definition(
    step: Step, source: Source, node: Definition | ast.ClassDef, new_name: str
) -> None:
    patch = step.patch_of(source)
    start = patch.offset(node.lineno, node.col_offset)
    name = re.compile(r"(?:def|class)\s+([^\s(:\[]+)").search(patch.text, start)
    assert name
    patch.write(*name.span(1), new_name)


def rename_global(
    step: Step, source: Source, name: str, new_name: str, *, everywhere: bool = True
) -> None:
    """Rename a module's own name there, and `everywhere` in the files read that import it."""
    for statement in syntax.statements_with(source, name):
        if isinstance(statement, Definition | ast.ClassDef) and statement.name == name:
            rename_definition(step, source, statement, new_name)
    for other in step.draft.module.sources.values() if everywhere else [source]:
        uses = other is source
        for statement in () if uses else syntax.statements_with(other, name):
            for alias in statement.names if isinstance(statement, ast.ImportFrom) else ():
                if alias.name == name:
                    if syntax.binding(other, new_name):
                        raise EditRefused(f"{other.path.name} already uses the name {new_name}.")
                    start = step.patch_of(other).span(alias).start
                    step.patch_of(other).write(start, start + len(name), new_name)
                    uses = uses or not alias.asname
        for reference in syntax.references(other, name) if uses else ():
            step.patch_of(other).replace(reference, new_name)
        if other is not source:
            _rename_attributes(step, other, name, new_name, {source.path.stem})


def _rename_attributes(
    step: Step, source: Source, name: str, new_name: str, owners: Collection[str | None]
) -> None:
    for statement in syntax.statements_with(source, name):
        for node in ast.walk(statement):
            if not isinstance(node, ast.Attribute) or node.attr != name:
                continue
            if syntax.last_name(node.value) in owners:
                patch = step.patch_of(source)
                end = patch.span(node).end
                patch.write(end - len(name), end, new_name)
