"""The servers that a project's settings name, as text, and adding one. Nothing is contacted."""

import os
import shlex
from pathlib import Path

import tomlkit
from pydantic import ValidationError

from edgewise.project import ProjectError
from edgewise.tools.instance import Instance
from edgewise.tools.settings import ServerTable, explain, read_tool_settings
from edgewise_editor.settings_file import editing_settings


def what_connecting_does(root: Path) -> list[str]:
    settings, lines = read_tool_settings(root), []
    for name, table in settings.tools.items():
        if table.command:
            action = f"starts {Instance(command=table.command)}"
        elif table.urls:
            action = f"contacts {', '.join(str(Instance(url)) for url in table.urls)}"
        else:
            action = "is looked up in the registry"
        lines.append(f"{name} {action}{_with(table.token_env, *table.env)}")
    if registry := settings.registry:
        secrets = _with(registry.password_env, registry.token_env)
        lines.append(f"{registry.kind} at {Instance(registry.url)} is asked for servers{secrets}")
    return lines


def _with(*variables: str | None) -> str:
    named = ", ".join(filter(None, variables))
    return named and f", with your {named}"


def add_server(root: Path, name: str, address: str) -> None:
    """`address` is a URL or a command line."""
    name, address = name.strip(), address.strip()
    if not (name and address):
        raise ProjectError("Give the server a name, and a URL or a command.")
    if name in read_tool_settings(root).tools:
        raise ProjectError(f'There is already a server named "{name}".')
    try:
        words = shlex.split(address.replace("\\", "\\\\") if os.name == "nt" else address)
        fields = {"urls" if "://" in words[0] else "command": words}
        ServerTable.model_validate(fields)
    except ValidationError as error:
        raise ProjectError(explain(error)) from None
    except ValueError as error:
        raise ProjectError(f"The command cannot be read: {error}.") from None
    with editing_settings(root) as settings:
        settings.setdefault("tools", tomlkit.table(is_super_table=True))[name] = fields
