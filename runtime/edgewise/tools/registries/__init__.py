"""Where a server's instances are listed: the settings file, etcd or Nacos."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from edgewise.tools.instance import Instance, ToolSpec
from edgewise.tools.settings import RegistryTable, ServerTable


@dataclass(frozen=True, slots=True)
class Offer:
    """What one instance of a service registers."""

    service: str
    url: str
    description: str
    tools: tuple[ToolSpec, ...]


class Directory(Protocol):
    """The methods raise `Unreachable` while a registry is down."""

    async def services(self) -> list[str]: ...

    async def instances(self, service: str) -> list[Instance]: ...


class Registry(Directory, Protocol):
    """A directory that servers add themselves to."""

    async def register(self, offer: Offer) -> None: ...

    async def renew(self, offer: Offer) -> bool:
        """Keeps a registration alive; False if it has lapsed."""

    async def leave(self, offer: Offer) -> None: ...

    async def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class SettingsFile:
    tables: Mapping[str, ServerTable]

    async def services(self) -> list[str]:
        return list(self.tables)

    async def instances(self, service: str) -> list[Instance]:
        table = self.tables[service]
        return [Instance(url) for url in table.urls] or [Instance(command=table.command)]


def open_registry(root: Path, table: RegistryTable) -> Registry:
    from edgewise.tools.registries.etcd import Etcd
    from edgewise.tools.registries.nacos import Nacos

    return Etcd(root, table) if table.kind == "etcd" else Nacos(root, table)
