"""A model that calls tools in a loop until it has an answer."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from edgewise.engine.context import note
from edgewise.nodes.calls import describe, finished, is_failure
from edgewise.nodes.faults import ModelError
from edgewise.nodes.location import calling_module
from edgewise.nodes.model import Chat, Message, ToolCall
from edgewise.nodes.settings import model_settings
from edgewise.nodes.template import to_json
from edgewise.nodes.tool import Tool, as_tool, wire_name
from edgewise.project import project_root
from edgewise.trace.secrets import redact


def run_agent(
    task: str | Sequence[Mapping[str, Any]],
    tools: Iterable[Callable[..., Any]] = (),
    *,
    system: str | None = None,
    model: str | None = None,
    max_turns: int = 10,
    root: str | Path | None = None,
) -> str:
    """The model's answer to `task`, a text or chat messages, after the tool calls that it wants.

    A tool's exception is told to the model, which may try another way.
    """
    chat = Chat(model_settings(project_root(Path(root) if root else calling_module()), model))
    named: dict[str, Tool] = {}
    for tool in map(as_tool, tools):
        named[wire_name(tool.name, named)] = tool
    options = {"tools": [_offer(name, tool) for name, tool in named.items()]} if named else {}
    messages: list[Message] = [{"role": "system", "content": system}] if system else []
    messages += [{"role": "user", "content": task}] if isinstance(task, str) else map(_turn, task)

    since = 0
    for turns_left in reversed(range(max_turns)):
        reply = chat.ask(messages, since=since, **options)
        if not reply.calls:
            return reply.text
        if turns_left:
            messages.append(reply.message())
            since = len(messages)
            for call in reply.calls:
                result = _use(call, named)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    raise ModelError(
        f"The agent had no answer after {max_turns} turns: {chat.settings.name} kept calling "
        "tools. Raise max_turns, or make the task smaller."
    )


def _turn(message: Mapping[str, Any]) -> Message:
    """A message without the keys, such as `id`, that a state keeps and endpoints refuse."""
    known = ("role", "content", "name", "tool_calls", "tool_call_id")
    return {key: message[key] for key in known if key in message}


def _offer(name: str, tool: Tool) -> dict[str, Any]:
    function = {"name": name, "description": tool.description, "parameters": tool.input_schema}
    return {"type": "function", "function": function}


def _use(call: ToolCall, tools: Mapping[str, Tool]) -> str:
    """Make one call, and return what the model is told."""
    fields: dict[str, Any] = {"tool": call.name, "arguments": call.arguments}
    try:
        if call.name not in tools:
            raise LookupError(f'There is no tool "{call.name}". There are: {", ".join(tools)}.')
        fields["arguments"] = arguments = json.loads(call.arguments.strip() or "{}")
        result = finished(tools[call.name](**arguments))
        fields["result"] = told = result if isinstance(result, str) else to_json(result)
    except Exception as error:
        if not is_failure(error):
            raise
        # An exception may quote a URL or a header that holds a key.
        fields["error"] = redact(describe(error))
        told = f"The call failed. {fields['error']}"
    note("tool", fields)
    return told
