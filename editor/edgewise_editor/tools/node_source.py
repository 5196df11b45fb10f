"""The module that a tool's palette entry pastes. What a server says is only a literal in it."""

import keyword
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from edgewise.tools import RemoteTool
from edgewise_codegen.edits.style import DEFAULT_WIDTH, Style
from edgewise_codegen.edits.wrapping import wrap
from edgewise_editor.runs.literals import Literals

_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_STYLE = Style('"', "    ", DEFAULT_WIDTH)
_TAKEN = ("Any", "END", "START", "State", "StateGraph", "TypedDict", "builder", "call_tool")
_TEMPLATE = """\
from typing import Any, TypedDict

from edgewise import END, START, StateGraph
from edgewise.tools import call_tool


class State(TypedDict, total=False):
{keys}


def {name}(state: State) -> State:
{body}


builder = StateGraph(State)
builder.add_node("{name}", {name})
builder.add_edge(START, "{name}")
builder.add_edge("{name}", END)
"""


def identifier(text: str) -> str:
    name = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", text)).strip("_")
    name = name if name.isidentifier() else f"tool_{name.encode('ascii', 'ignore').decode()}"
    return f"{name}_" if keyword.iskeyword(name) or name in _TAKEN else name


def node_source(tool: RemoteTool, fixed: Mapping[str, Any]) -> str:
    """A required argument that is not `fixed` is read from the state key of its name."""
    name, literal = identifier(tool.name), Literals().text
    properties = tool.input_schema.get("properties") or {}
    keys, arguments = {}, []
    for argument in dict.fromkeys([*(tool.input_schema.get("required") or ()), *fixed]):
        if argument in fixed:
            value = literal(fixed[argument]).replace("\n", "\n    ")
        else:
            key, schema = identifier(argument), properties.get(argument)
            keys[key] = _TYPES.get(str(isinstance(schema, dict) and schema.get("type")), "Any")
            value = f'state["{key}"]'
        arguments.append(f"{literal(argument)}: {value}")
    keys[f"{name}_result"] = "Any"
    body = [
        f"    arguments = {{{', '.join(arguments)}}}",
        f"    result = call_tool({literal(tool.server)}, {literal(tool.name)}, arguments)",
        f'    return {{"{name}_result": result}}',
    ]
    return _TEMPLATE.format(
        name=name,
        keys="\n".join(f"    {key}: {type}" for key, type in keys.items()),
        body="\n".join(
            part for line in body for part in ([line] if "\n" in line else wrap(line, _STYLE))
        ),
    )
