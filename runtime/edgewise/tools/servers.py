"""A project's servers, as its settings name them now. All of this runs on the tools' own loop."""

import asyncio
import os
from functools import partial
from pathlib import Path

from edgewise.errors import GraphError, did_you_mean
from edgewise.project import SETTINGS_FILE
from edgewise.tools.balancer import Balancer
from edgewise.tools.connection import Connection
from edgewise.tools.faults import ToolError
from edgewise.tools.instance import Instance, ToolSpec
from edgewise.tools.registries import Directory, Registry, SettingsFile, open_registry
from edgewise.tools.settings import RegistryTable, ServerTable, ToolSettings, read_tool_settings

CLOSING_SECONDS = 5
REGISTRY = "[registry]"

_projects: dict[Path, "Servers"] = {}
_open: set[Connection] = set()
_inherited: list[object] = []


def _set_aside() -> None:
    """A forked process must neither use its parent's connections nor close them."""
    _inherited.extend((*_projects.values(), *_open))
    _projects.clear()
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_set_aside)


class Servers:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._stamp: object = ()
        self.settings = ToolSettings()
        self._registry: tuple[RegistryTable, Registry] | None = None
        self._services: list[str] = []
        self._balancers: dict[str, tuple[object, Balancer]] = {}

    @classmethod
    def of(cls, root: Path) -> "Servers":
        servers = _projects.get(root) or _projects.setdefault(root, cls(root))
        servers._follow_settings()
        return servers

    def _follow_settings(self) -> None:
        try:
            status = (self._root / SETTINGS_FILE).stat()
            stamp: object = status.st_mtime_ns, status.st_size
        except FileNotFoundError:
            stamp = None
        if stamp != self._stamp:
            self.settings, self._stamp = read_tool_settings(self._root), stamp
            for name, (definition, balancer) in list(self._balancers.items()):
                if definition != self._definition(name):
                    balancer.close()
                    del self._balancers[name]

    def _definition(self, name: str) -> object:
        return self.settings.tools.get(name), self.settings.registry

    def _registry_for(self, table: RegistryTable) -> Registry:
        if self._registry is None or self._registry[0] != table:
            self._registry = table, open_registry(self._root, table)
        return self._registry[1]

    def balancer(self, name: str) -> Balancer:
        if name not in self._balancers:
            self._balancers[name] = self._definition(name), self._new_balancer(name)
        return self._balancers[name][1]

    def _new_balancer(self, name: str) -> Balancer:
        tables, registry = self.settings.tools, self.settings.registry
        table = tables.get(name)
        directory: Directory
        if table and (table.urls or table.command):
            directory, refresh = SettingsFile(tables), float("inf")
        elif registry:
            table = table or ServerTable(token_env=registry.token_env)
            directory, refresh = self._registry_for(registry), registry.refresh
        else:
            hint = did_you_mean(name, tables) or f" Add [tools.{name}] with urls or a command."
            raise ToolError(f'{self._root / SETTINGS_FILE} names no server "{name}".{hint}')
        return Balancer(
            name, table.service or name, directory, refresh, partial(self._connect, table)
        )

    def _connect(self, table: ServerTable, instance: Instance) -> Connection:
        connection = Connection(self._root, table, instance)
        _open.add(connection)
        connection.task.add_done_callback(lambda _: _open.discard(connection))
        return connection

    async def catalog(self) -> tuple[dict[str, list[ToolSpec]], dict[str, str]]:
        """The tools of each server that answers, and why each other one does not."""
        tools: dict[str, list[ToolSpec]] = {}
        problems: dict[str, str] = {}
        tables = self.settings.tools
        if self.settings.registry:
            try:
                self._services = await self._registry_for(self.settings.registry).services()
            except GraphError as error:
                problems[REGISTRY] = str(error)
        named = {table.service for table in tables.values()}
        found = [name for name in self._services if self.settings.registry and name not in named]
        names = list(dict.fromkeys([*await SettingsFile(tables).services(), *found]))

        async def ask(name: str) -> None:
            try:
                tools[name] = await self.balancer(name).tools()
            except GraphError as error:
                problems[name] = str(error)

        await asyncio.gather(*map(ask, names))
        return {name: tools[name] for name in names if name in tools}, problems


async def close_all() -> None:
    """Ends every session, and with it every server process that was started."""
    for servers in _projects.values():
        if servers._registry:
            await servers._registry[1].close()
    _projects.clear()
    for connection in _open:
        connection.task.cancel()
    if _open:
        await asyncio.wait([connection.task for connection in _open], timeout=CLOSING_SECONDS)
