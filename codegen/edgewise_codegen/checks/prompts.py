"""Checks `node.yaml` files, and that the prompt nodes of a graph fit its state."""

import ast
from collections.abc import Iterator
from pathlib import Path

from edgewise.errors import did_you_mean
from edgewise.nodes.faults import NodeFileError, PromptError
from edgewise.nodes.location import require_node
from edgewise_codegen.checks.problem import Fix, Problem, found, quoted
from edgewise_codegen.edits.kinds import AddKey
from edgewise_codegen.model import Code, Graph, NodeCode, Place


def check_node_file(path: Path, text: str | None = None) -> list[Problem]:
    # Validation needs libraries that a graph without prompt nodes should not wait for.
    from edgewise.nodes.spec import node_faults

    return [Problem(f.code, "error", path, f.line, f.message) for f in node_faults(path, text)]


def prompt_nodes(graph: Graph, code: Code) -> Iterator[Problem]:
    for name, node in code.nodes.items():
        if name in graph.uncertain or not (folder := prompt_folder(node)):
            continue
        try:
            path = require_node(node.call.site.source.path, folder)
        except PromptError as error:
            yield found("missing-node-file", graph, name, str(error))
        else:
            yield from _against_state(graph, code, name, path)


def prompt_folder(node: NodeCode) -> str | None:
    """The name in a `prompt_node("name")` that the node is known to be made by."""
    if node.function or not node.plain:
        return None
    written = (node.writes[0].site.node,) if node.writes else node.call.arguments.values()
    for expression in written:
        match expression:
            case ast.Call(
                ast.Name("prompt_node") | ast.Attribute(attr="prompt_node"),
                [ast.Constant(str(folder))],
                [],
            ):
                return folder
    return None


def _against_state(graph: Graph, code: Code, name: str, path: Path) -> Iterator[Problem]:
    from edgewise.nodes.spec import load_node

    try:
        file = load_node(path)
    except NodeFileError as error:
        for fault in error.faults:
            yield found(fault.code, graph, name, fault.message, None, _at(path, fault.line))
        return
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


def _at(path: Path, line: int) -> Place:
    return Place(path, line, line)
