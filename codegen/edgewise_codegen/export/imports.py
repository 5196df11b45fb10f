"""Points a file's imports at the other engine."""

import ast
from collections.abc import Collection, Iterator
from copy import copy

from edgewise_codegen.edits import syntax
from edgewise_codegen.export.copies import copies
from edgewise_codegen.export.names import Imported, home_of, our_name, works_on_both
from edgewise_codegen.export.rewrite import Rewrite
from edgewise_codegen.model import Dialect, FunctionNode

TITLES = {"edgewise": "Edgewise", "langgraph": "LangGraph"}


def redirect_imports(file: Rewrite, to: Dialect, spent: Collection[str] = ()) -> None:
    """`spent` names what only an earlier export's additions used, which is simply dropped."""
    for imported in file.imported:
        if imported.local in spent:
            continue
        if name := our_name(imported.dotted):
            _provide(file, to, name, imported.local, imported.statement)
        elif imported.alias.name == "*":
            for node in file.all(ast.Name):
                if name := file.means(node):
                    _provide(file, to, name, node.id, node)
        else:
            _redirect_module(file, to, imported)
    leaving = {imported.alias for imported in file.imported}
    for statement in {imported.statement for imported in file.imported}:
        if kept := [alias for alias in statement.names if alias not in leaving]:
            shorter = copy(statement)
            shorter.names = kept
            file.patch.replace(statement, ast.unparse(shorter))
        else:
            file.patch.drop(statement)


def _provide(file: Rewrite, to: Dialect, name: str, local: str, at: ast.expr | ast.stmt) -> None:
    if to == "langgraph" and name in copies():
        file.carry(name, local)
    elif home := home_of(name, to):
        file.need(*home, local)
    else:
        file.refuse(at, f"{name} has no equivalent in {TITLES[to]}.")


def _redirect_module(file: Rewrite, to: Dialect, imported: Imported) -> None:
    """`ew.StateGraph` becomes `StateGraph`. What is not a module of known names is refused."""
    chains = list(_chains(file, file.source.tree, imported.local))
    for chain in chains:
        if name := file.means(chain):
            around = syntax.ancestors(file.source, chain)
            if any(name in syntax.local_names(f) for f in around if isinstance(f, FunctionNode)):
                file.clash(name, chain)
            file.patch.replace(chain, name)
            _provide(file, to, name, name, chain)
        elif not (to == "langgraph" and works_on_both(file.dotted(chain) or "")):
            file.refuse(
                imported.statement, f"{file.dotted(chain)} has no equivalent in {TITLES[to]}."
            )
        else:
            file.refuse(chain, f"Import {file.dotted(chain)} by its name, with from ... import.")
    if not chains and isinstance(imported.statement, ast.ImportFrom):
        file.refuse(imported.statement, f"{imported.dotted} has no equivalent in {TITLES[to]}.")


def _chains(file: Rewrite, node: ast.AST, root: str) -> Iterator[ast.expr]:
    """Each dotted name that starts at `root`, up to the first part that the engines share."""
    if isinstance(node, ast.Name | ast.Attribute):
        links: list[ast.expr] = [node]
        while isinstance(links[0], ast.Attribute):
            links.insert(0, links[0].value)
        if isinstance(links[0], ast.Name) and syntax.last_name(links[0]) == root:
            yield next((link for link in links if file.means(link)), node)
            return
    for child in ast.iter_child_nodes(node):
        yield from _chains(file, child, root)
