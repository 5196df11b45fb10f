"""Checks `node.yaml` files, and that the prompt nodes of a graph fit its state."""

import ast
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from edgewise.errors import did_you_mean
from edgewise.graph.topology import END
from edgewise.nodes.faults import NodeFileError
from edgewise.nodes.location import no_such_node
from edgewise_codegen.checks.problem import Fix, Problem, found, quoted
from edgewise_codegen.edits.kinds import AddKey, AddLabel, SetKeyType
from edgewise_codegen.model import Code, Graph, Place, RouterCode

_PYTHON_TYPES = {"object": "dict[str, Any]", "array": "list[Any]"}
_TEXT = ("str", "str | None", "Optional[str]")


def check_node_file(path: Path, text: str | None = None) -> list[Problem]:
    # Validation needs libraries that a graph without prompt nodes should not wait for.
    from edgewise.nodes.spec import node_faults

    return [Problem(f.code, "error", path, f.line, f.message) for f in node_faults(path, text)]


def prompt_nodes(graph: Graph, code: Code) -> Iterator[Problem]:
    for name, node in code.nodes.items():
        prompt = node.prompt
        if name in graph.uncertain or not (prompt and prompt.name):
            continue
        if prompt.path:
            yield from _against_state(graph, code, name, prompt.path, prompt.text)
        else:
            message = no_such_node(prompt.site.source.path, prompt.name)
            yield found("missing-node-file", graph, name, message)


def _against_state(
    graph: Graph, code: Code, name: str, path: Path, text: str | None
) -> Iterator[Problem]:
    from edgewise.nodes.spec import load_node, parse_node

    try:
        file = load_node(path) if text is None else parse_node(path, text)
    except NodeFileError as error:
        for fault in error.faults:
            yield found(fault.code, graph, name, fault.message, None, _at(path, fault.line))
        return
    yield from _against_type(graph, name, file.output, file.spec.output_schema)
    if not graph.unresolved:
        yield from _against_routers(graph, code, name, file.output, file.spec.output_schema)
    if code.channels is None or not code.whole:
        return
    strays = {}
    # A Send's payload is the node's whole input, and may hold any key.
    if not graph.unresolved and not any(
        edge.kind == "send" and edge.target == name for edge in graph.topology.edges
    ):
        line = file.fields.line(("prompt",))
        strays = dict.fromkeys(sorted(file.needed - code.channels), ("uses", line))
    if file.output not in code.channels:
        strays[file.output] = "writes", file.fields.line(("output",))
    for key, (verb, line) in strays.items():
        kind = "Any" if verb == "writes" and file.schema else "str"
        fix = Fix(f"Add {quoted(key)} to the state", (AddKey(graph.id, key, kind),))
        message = (
            f"{name} {verb} {quoted(key)}, which the state in {graph.path.name} does not have."
        )
        message += did_you_mean(key, code.channels)
        yield found("unknown-key", graph, name, message, fix, _at(path, line))


def _against_type(
    graph: Graph, name: str, output: str, schema: Mapping[str, Any] | None
) -> Iterator[Problem]:
    """An answer that is surely an object or an array does not fit a key that is plain text."""
    kind = (schema or {}).get("type")
    if not isinstance(kind, str) or kind not in _PYTHON_TYPES:
        return
    for key in graph.topology.keys:
        if key.name == output and not key.reducer and key.type in _TEXT:
            fitting = key.type.replace("str", _PYTHON_TYPES[kind])
            message = (
                f"{name} writes an {kind} to {quoted(output)}, which is declared as {key.type}."
            )
            fix = Fix(f"Declare it as {fitting}", (SetKeyType(graph.id, output, fitting),))
            yield found("wrong-type", graph, key, message, fix)


def _against_routers(
    graph: Graph, code: Code, name: str, key: str, schema: Mapping[str, Any] | None
) -> Iterator[Problem]:
    """A router that passes on a node's answer needs the labels of the node's `enum`."""
    answers = (schema or {}).get("enum")
    reduced = any(one.name == key and one.reducer for one in graph.topology.keys)
    if reduced or not answers or not all(isinstance(answer, str) for answer in answers):
        return
    for router, written in code.routers.items():
        if router.source != name or written.form == "none" or not _passes_on(written, key):
            continue
        labels = [edge.label for edge in router.edges if edge.label is not None]
        for answer in (answer for answer in answers if answer not in labels):
            message = f"{name} can answer {quoted(answer)}, but {router.name} has no such label."
            fix = Fix(
                f"Route {quoted(answer)} to END",
                (AddLabel(graph.id, name, router.name, answer, END),),
            )
            yield found("unmapped-route", graph, router, message, fix)
        if unused := [label for label in labels if label not in answers]:
            message = (
                f"{name} never answers {quoted(*unused)}: the enum in its node.yaml lacks that."
            )
            yield found("stale-annotation", graph, router, message)


def _passes_on(router: RouterCode, key: str) -> bool:
    """Whether a router does nothing but return the state's value of a key."""
    match getattr(router.function and router.function.node, "body", None):
        case [ast.Return(answer)] | [ast.Expr(ast.Constant()), ast.Return(answer)] | answer:
            match answer:
                case ast.Subscript(ast.Name(), ast.Constant(read)) | ast.Attribute(
                    ast.Name(), read
                ):
                    return router.plain and not router.understood and read == key
    return False


def _at(path: Path, line: int) -> Place:
    return Place(path, line, line)
