"""A node's settings in its `add_node` call: deferring, retries and the time limit."""

import ast
import math
from dataclasses import dataclass

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.calls import node_of
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.items import keyword_of, set_keywords
from edgewise_codegen.edits.kinds import EditRefused, SetDefer, SetRetry, SetTimeout
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Call

_RETRY = ("retry_policy", "retry")
_DEFAULT_ATTEMPTS = 3


@dataclass(frozen=True, slots=True)
class Settings:
    """A value is None if it is not set, or is not written as a number."""

    defer: bool = False
    max_attempts: int | None = None
    initial_interval: float | None = None
    timeout: float | None = None


def settings_of(step: Step, node: str) -> Settings:
    call = node_of(step.node(node).call)
    attempts = interval = None
    if policy := _policy(call):
        given = keyword_of(policy, "max_attempts")
        attempts = _number(given) if given else _DEFAULT_ATTEMPTS
        interval = _number(keyword_of(policy, "initial_interval"))
    timeout = _number(keyword_of(call, "timeout"))
    return Settings(step.want.nodes[node], int(attempts) if attempts else None, interval, timeout)


def _number(keyword: ast.keyword | None) -> float | None:
    value = getattr(keyword and keyword.value, "value", None)
    return value if isinstance(value, int | float) else None


def _policy(call: ast.Call) -> ast.Call | None:
    given = keyword_of(call, *_RETRY)
    value = given and given.value
    written_out = isinstance(value, ast.Call) and syntax.last_name(value.func) == "RetryPolicy"
    return value if written_out and isinstance(value, ast.Call) else None


def _call(step: Step, node: str) -> Call:
    call = step.node(node).call
    step.check_unlocked(node, call)
    return call


def set_defer(draft: Draft, edit: SetDefer) -> None:
    with draft.step(edit.graph) as step:
        call = _call(step, edit.node)
        set_keywords(
            step.patch(call.site), node_of(call), {"defer": "True" if edit.defer else None}
        )
        step.want.nodes[edit.node] = edit.defer


def set_retry(draft: Draft, edit: SetRetry) -> None:
    with draft.step(edit.graph) as step:
        call = _call(step, edit.node)
        patch, node = step.patch(call.site), node_of(call)
        if edit.max_attempts is None:
            set_keywords(patch, node, dict.fromkeys(_RETRY))
            return
        if edit.max_attempts < 1:
            raise EditRefused("A node needs at least one attempt.")
        values: dict[str, str | None] = {"max_attempts": str(int(edit.max_attempts))}
        if edit.initial_interval is not None:
            values["initial_interval"] = _seconds(edit.initial_interval, zero=True)
        if policy := _policy(node):
            set_keywords(patch, policy, values)
        elif (given := keyword_of(node, *_RETRY)) and ast.unparse(given.value) != "None":
            raise EditRefused(
                f"The retry policy at {where(call.site)} is {patch.code(given.value)}, which other "
                "nodes may share. Change it in the code."
            )
        else:
            arguments = ", ".join(f"{name}={value}" for name, value in values.items())
            policy_text = f"{step.engine_name('RetryPolicy', call.site)}({arguments})"
            set_keywords(patch, node, {"retry_policy": policy_text})


def set_timeout(draft: Draft, edit: SetTimeout) -> None:
    with draft.step(edit.graph) as step:
        call, code = _call(step, edit.node), step.node(edit.node)
        seconds = None if edit.seconds is None else _seconds(edit.seconds)
        if seconds and step.graph.dialect == "langgraph" and code.function and not code.is_async:
            raise EditRefused(
                f'LangGraph can time out only an async node. Make "{edit.node}" an async def first.'
            )
        set_keywords(step.patch(call.site), node_of(call), {"timeout": seconds})


def _seconds(value: float, *, zero: bool = False) -> str:
    if not math.isfinite(value) or value < 0 or (value == 0 and not zero):
        raise EditRefused(f"{value} is not a length of time. Give a positive number of seconds.")
    return str(int(value) if value == int(value) else value)
