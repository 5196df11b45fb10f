"""Where the code that runs a graph names its nodes: `as_node="review"`, `update["review"]`."""

import ast
from collections.abc import Collection, Iterator

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.importers import calls_on_graph, importers
from edgewise_codegen.edits.lookup import functions_of
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Site

_NAMING = ("as_node", "interrupt_after", "interrupt_before")
_SHOWING_NAMES = ("stream", "get_state")


def named_in_runs(step: Step, nodes: Collection[str]) -> tuple[list[Site], list[Site]]:
    """The strings that give these nodes' names to a run, and those that may test for them."""
    known = {mention.use.node for mention in step.code.mentions if mention.node in nodes}
    word = next(iter(nodes)) if len(nodes) == 1 else ""
    calls = list(calls_on_graph(step, importers(step, word)))
    given = {
        name: site.at(name)
        for site, call in calls
        for name in _strings_given(site, call)
        if name.value in nodes and name not in known
    }
    watching = {
        site.source
        for site, call in calls
        if any(word in (syntax.last_name(call.func) or "") for word in _SHOWING_NAMES)
    }
    own = {site.node for site in functions_of(step.code)} if watching else ()
    tested = [
        Site(source, string, statement, None)
        for source in watching
        for statement in {s for node in nodes for s in syntax.statements_with(source, node)}
        if statement not in own
        for part in syntax.compounds(statement)
        for string in _strings_tested(part)
        if string.value in nodes
    ]
    return list(given.values()), sorted(tested, key=lambda s: (s.source.path, s.node.lineno))


def _strings_given(site: Site, call: ast.Call) -> Iterator[ast.Constant]:
    values = [keyword.value for keyword in call.keywords if keyword.arg in _NAMING]
    if syntax.last_name(call.func) in ("update_state", "aupdate_state"):
        values += call.args[2:3]
    match call.args:
        case [ast.Call(made, _, keywords), *_] if syntax.last_name(made) == "Command":
            values += [keyword.value for keyword in keywords if keyword.arg == "goto"]
    for value in values:
        if isinstance(value, ast.Name):
            listed = getattr(syntax.binding(site.source, value.id), "value", None)
            value = listed if isinstance(listed, ast.List | ast.Tuple) else value
        yield from syntax.strings_in(value)


def _strings_tested(part: ast.AST) -> Iterator[ast.Constant]:
    match part:
        case ast.Compare(left, _, rest):
            yield from (string for side in (left, *rest) for string in syntax.strings_in(side))
        case (
            ast.Subscript(ast.Name(), value)
            | ast.MatchValue(value)
            | ast.Call(ast.Attribute(attr="get"), [value, *_])
        ) if not syntax.is_generic(part, "Literal"):
            yield from syntax.strings_in(value)
