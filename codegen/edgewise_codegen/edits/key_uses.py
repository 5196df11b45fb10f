"""Where functions read and write a state key."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.importers import calls_on_graph
from edgewise_codegen.edits.key_reads import spellings, state_name
from edgewise_codegen.edits.lookup import code_of, every_graph, functions_of
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Code, Definition, FunctionNode, Site, Source
from edgewise_codegen.read.outline import Outline

_OF_FIELDS = ("field_serializer", "field_validator", "validator")


def sharing_state(step: Step) -> list[Code]:
    """The graphs that have this graph's state class, itself first."""
    state = step.code.state.site
    others = [code_of(graph) for graph in every_graph(step.draft.module).values()]
    same = [c for c in others if state and c.state.site and c.state.site.node is state.node]
    return [step.code, *(code for code in same if code is not step.code)]


def state_functions(step: Step) -> list[Site]:
    """The nodes and routers that get the state, and other functions declared to take it."""
    found = {site.node: site for code in sharing_state(step) for site in functions_of(code)}
    name = getattr(step.code.state.site and step.code.state.site.node, "name", "")
    for source in step.draft.module.sources.values() if name else ():
        outline = Outline(source)
        rest = [s for s in source.tree.body if type(s) is not ast.Expr and s not in found]
        for statement in (statement for statement in rest if name in outline.text(statement)):
            for node in syntax.compounds(statement):
                if isinstance(node, Definition):
                    parameter = syntax.state_parameter(node)
                    if parameter and syntax.last_name(parameter.annotation or node) == name:
                        found.setdefault(node, Site(source, node, node, None))
    return list(found.values())


def with_helpers(step: Step, functions: list[Site]) -> list[Site]:
    """`functions`, and the top-level functions that are only ever called with their state."""
    found = {site.node: site for site in functions}
    sources = step.draft.module.sources.values()
    spare = [
        Site(source, node, node, None)
        for source in sources
        for node in source.tree.body
        if isinstance(node, Definition) and node not in found
    ]

    def gets_state(source: Source, name: ast.Name) -> bool:
        match syntax.ancestors(source, name):
            case [ast.Call(callee, [ast.Name(given), *_]), *around] if callee is name:
                return any(
                    state_name(found[f]) == given
                    for f in around
                    if isinstance(f, FunctionNode) and f in found
                )
        return False

    def is_helper(site: Site) -> bool:
        name = getattr(site.node, "name", "")
        uses = (gets_state(s, use) for s in sources for use in syntax.references(s, name))
        return next(uses, False) and all(uses)

    outline, helpers = cache(Outline), functions
    while spare and helpers:
        called = {name for site in helpers for name in outline(site.source).called(site.node)}
        near = (site for site in spare if getattr(site.node, "name", "") in called)
        helpers = [site for site in near if site.node not in found and is_helper(site)]
        found.update({site.node: site for site in helpers})
    return list(found.values())


def payloads(code: Code) -> Iterator[tuple[str, Site]]:
    """What each `Send` carries, with the node that it goes to."""
    for mention in code.mentions:
        if mention.role == "send" and mention.node in code.nodes:
            use = mention.use
            for call in syntax.ancestors(use.source, use.node)[:1]:
                given = [
                    *getattr(call, "args", ()),
                    *(k.value for k in getattr(call, "keywords", ())),
                ]
                yield mention.node, use.at(given[1]) if given[1:] else use


def payload_keys(step: Step, key: str, others: list[Source]) -> Iterator[Site]:
    """The key in a dict that is written out as a `Send`'s payload, or as the input of a run."""
    given = [
        (site, site.node)
        for code in sharing_state(step)
        for node, site in payloads(code)
        if code.nodes[node].function or code.nodes[node].prompt
    ]
    names = set(step.graph.compiled)
    for site, call in calls_on_graph(step, others):
        if isinstance(call.func, ast.Attribute) and syntax.last_name(call.func.value) in names:
            given += [(site, arg) for arg in call.args[:2]]
    for site, payload in given:
        for display in _displays(site, payload):
            for written in display.keys:
                if isinstance(written, ast.Constant) and written.value == key:
                    yield site.at(written)


def _displays(site: Site, value: ast.AST) -> list[ast.Dict]:
    """A dict that is written out here, or in a variable that is used nowhere else."""
    if not isinstance(value, ast.Name):
        return [value] if isinstance(value, ast.Dict) else []
    around = (f for f in syntax.ancestors(site.source, value) if isinstance(f, Definition))
    scope = next((f for f in around if value.id in syntax.local_names(f)), None)
    trees = [scope] if scope else syntax.statements_with(site.source, value.id)
    parts = [part for tree in trees for part in ast.walk(tree)]
    if sum(type(p) is ast.Name and p.id == value.id for p in parts) > 2:
        return []
    assigned = (p for p in parts if isinstance(p, ast.Assign | ast.AnnAssign))
    values = (p.value for p in assigned if value.id in syntax.bound_by(p))
    return [display for display in values if isinstance(display, ast.Dict)]


def class_uses(schema: Site, key: str, sources: Iterable[Source]) -> Iterator[Site]:
    """A key in its class's methods and validators, and in calls such as `State(key=...)`."""
    assert isinstance(schema.node, ast.ClassDef)
    name = schema.node.name
    for method in (member for member in schema.node.body if isinstance(member, Definition)):
        yield from map(schema.at, spellings(schema.at(method), key, "self", ()))
        for decorator in method.decorator_list:
            if isinstance(decorator, ast.Call) and syntax.last_name(decorator.func) in _OF_FIELDS:
                named = (string for given in decorator.args for string in syntax.strings_in(given))
                yield from (schema.at(string) for string in named if string.value == key)
    for source in sources:
        if source is not schema.source and isinstance(syntax.binding(source, name), ast.ClassDef):
            continue
        for statement in syntax.statements_matching(source, re.escape(f"{name}(")):
            for call in syntax.compounds(statement):
                match call:
                    case ast.Call(made, _, keywords) if syntax.last_name(made) == name:
                        if any(keyword.arg == key for keyword in keywords):
                            yield Site(source, call, statement, None)


def key_uses(step: Step, functions: Iterable[Site], key: str) -> list[Site]:
    """The strings, attributes and keywords by which nodes and `functions` name a key."""
    codes = sharing_state(step)
    uses = {
        write.site.node: write.site
        for code in codes
        for node in code.nodes.values()
        for write in node.writes
        if write.key == key and not node.prompt
    }
    writes = set(uses)
    written = Counter[object](
        [use.scope for use in uses.values() if type(use.node) is ast.Constant]
    )
    for router in (router for code in codes for router in code.routers.values()):
        uses.update({site.node: site for name, site in router.keys if name == key})
    outline = cache(Outline)
    for function in functions:
        # A function that holds the word only where it writes the key need not be searched.
        if outline(function.source).text(function.node).count(key) == written.get(function.node, 0):
            continue
        found = spellings(function, key, state_name(function), writes)
        uses.update({node: function.at(node) for node in found})
    return list(uses.values())
