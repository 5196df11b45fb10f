"""Add a node, and check the names that nodes and labels may have."""

from edgewise.graph.topology import END, START
from edgewise_codegen.edits.calls import NODE_METHODS, add_calls, last_call, last_node_call
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.expressions import parse_expression, require_names
from edgewise_codegen.edits.functions import (
    add_function,
    function_name,
    identifier_for,
    spare_function,
    update_type,
)
from edgewise_codegen.edits.kinds import AddNode, EditRefused
from edgewise_codegen.edits.step import Step

_LONGEST = 200


def check_text(text: str, what: str) -> None:
    if not text.strip():
        raise EditRefused(f"A {what} cannot be empty.")
    if len(text) > _LONGEST:
        raise EditRefused(f"A {what} can have at most {_LONGEST} characters.")
    if not text.replace("\u3000", " ").isprintable():
        raise EditRefused(f"A {what} cannot hold line breaks or control characters.")


def check_new_name(step: Step, name: str) -> None:
    check_text(name, "node's name")
    if name in (START, END, "__interrupt__", "*"):
        raise EditRefused(f'"{name}" is reserved. Choose another name.')
    if ":" in name or "|" in name:
        raise EditRefused('A node\'s name cannot hold ":" or "|", which mark paths in subgraphs.')
    if name in step.code.nodes:
        raise EditRefused(f'The graph already has a node "{name}".')


def add_node(draft: Draft, edit: AddNode) -> None:
    with draft.step(edit.graph) as step:
        create_node(step, edit)


def create_node(step: Step, edit: AddNode) -> None:
    check_new_name(step, edit.name)
    expression = None if edit.function is None else parse_expression(edit.function, "function")
    after = last_node_call(step, [expression]) if expression else last_call(step, NODE_METHODS)
    style = step.patch(after.site).style
    if expression:
        require_names(step, expression, after.site)
        action = style.expression(expression)
    elif spare_function(step, action := identifier_for(edit.name)):
        step.notices.append(f'"{edit.name}" runs {action}, which was already in the file.')
    else:
        action = function_name(step, edit.name)
        add_function(step, action, update_type(step), "{}")
    unnamed = after.method == "add_node" and "action" not in after.arguments
    name = "" if unnamed and action == edit.name else f"{style.string(edit.name)}, "
    add_calls(step, after, [f"add_node({name}{action})"])
    step.want.nodes[edit.name] = False
    step.open_sources.add(edit.name)
