"""Where functions read and write a state key."""

import ast
from collections.abc import Iterable, Iterator

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.draft import Step, code_of, every_graph, functions_of
from edgewise_codegen.model import Code, FunctionNode, Site

_BY_KEY = ("get", "pop", "setdefault")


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
        for statement in syntax.statements_with(source, name):
            for node in () if statement in found else ast.walk(statement):
                if isinstance(node, syntax.Definition):
                    parameter = syntax.state_parameter(node)
                    if parameter and syntax.last_name(parameter.annotation or node) == name:
                        found.setdefault(node, Site(source, node, node, None))
    return list(found.values())


def key_uses(step: Step, functions: Iterable[Site], key: str) -> list[Site]:
    """The strings, attributes and keywords by which nodes and `functions` name a key."""
    uses = [
        write.site
        for code in sharing_state(step)
        for node in code.nodes.values()
        for write in node.writes
        if write.key == key
    ]
    for function in functions:
        uses += [function._replace(node=node) for name, node, _ in reads(function) if name == key]
    return list({use.node: use for use in uses}.values())


def state_name(function: Site) -> str | None:
    """What a function calls the state."""
    assert isinstance(function.node, FunctionNode)
    parameter = syntax.state_parameter(function.node)
    return parameter.arg if parameter else None


def reads(function: Site) -> Iterator[tuple[str, ast.expr, ast.expr]]:
    """Each key that a function takes from its state: what spells it, and the whole access."""
    state = state_name(function)
    called: set[ast.expr] = set()
    for node in ast.walk(function.node):
        spelled: ast.expr
        match node:
            case ast.Call(ast.Attribute(ast.Name(owner), method) as callee, arguments) if (
                owner == state
            ):
                called.add(callee)
                if method not in _BY_KEY or not arguments:
                    continue
                spelled = arguments[0]
            case ast.Subscript(ast.Name(owner), spelled) if owner == state:
                pass
            case ast.Compare(spelled, [ast.In() | ast.NotIn()], [ast.Name(owner)]) if (
                owner == state
            ):
                pass
            case ast.Attribute(ast.Name(owner), name) if owner == state and node not in called:
                yield name, node, node
                continue
            case _:
                continue
        if isinstance(spelled, ast.Constant) and isinstance(spelled.value, str):
            yield spelled.value, spelled, node
