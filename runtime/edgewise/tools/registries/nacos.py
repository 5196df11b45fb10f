"""Nacos 3 through its HTTP API: instances in the naming service, tools in the MCP registry."""

import json
from collections.abc import Collection
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from edgewise.tools.instance import Instance
from edgewise.tools.registries import Offer
from edgewise.tools.registries.client import RegistryClient
from edgewise.tools.settings import RegistryTable

INSTANCE, MCP = "/v3/client/ns/instance", "/v3/admin/ai/mcp"
STREAMABLE = "mcp-streamable"
PAGE_SIZE = 100
NAME_EXISTS, NO_INSTANCE, NO_SERVER, VERSION_EXISTS = 20005, 21003, 50000, 50002


class Nacos(RegistryClient):
    def __init__(self, root: Path, table: RegistryTable) -> None:
        has_prefix = urlsplit(table.url).path.strip("/")
        super().__init__(root, table, table.url if has_prefix else f"{table.url.rstrip('/')}/nacos")

    async def services(self) -> list[str]:
        names = []
        with self._reading():
            for number in count(1):
                page = await self._call(
                    "GET", f"{MCP}/list", search="blur", pageNo=number, pageSize=PAGE_SIZE
                )
                names += [
                    server["name"]
                    for server in page["pageItems"]
                    if server.get("enabled", True) and server.get("protocol") == STREAMABLE
                ]
                if number >= page["pagesAvailable"] or not page["pageItems"]:
                    break
        return names

    async def instances(self, service: str) -> list[Instance]:
        """Those of the MCP server of that name, or else of the plain service."""
        with self._reading():
            if server := await self._call("GET", MCP, [NO_SERVER], mcpName=service):
                return [
                    _instance(end.get("protocol"), end["address"], end["port"], end.get("path"))
                    for end in server.get("backendEndpoints") or ()
                    if server.get("enabled", True)
                ]
            hosts = await self._call("GET", f"{INSTANCE}/list", **self._service(service))
            return [
                _instance(more.get("scheme"), host["ip"], host["port"], more.get("path"))
                for host in hosts
                for more in [host.get("metadata") or {}]
                if host.get("healthy", True) and host.get("enabled", True)
            ]

    async def register(self, offer: Offer) -> None:
        parts = urlsplit(offer.url)
        metadata = json.dumps({"scheme": parts.scheme, "path": parts.path})
        await self._call("POST", INSTANCE, **self._address(offer), metadata=metadata)
        server = {
            "name": offer.service,
            "description": offer.description,
            "protocol": STREAMABLE,
            "frontProtocol": STREAMABLE,
            "versionDetail": {"version": "1.0.0"},
            "remoteServerConfig": {"exportPath": parts.path},
        }
        tools = [
            {"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}
            for tool in offer.tools
        ]
        where = {"namespaceId": self.table.namespace, "transportProtocol": parts.scheme}
        endpoint = {"type": "REF", "data": self._service(offer.service) | where}
        fields: dict[str, Any] = {
            "serverSpecification": json.dumps(server),
            "toolSpecification": json.dumps({"tools": tools}),
            "endpointSpecification": json.dumps(endpoint),
        }
        if await self._call("POST", MCP, [NAME_EXISTS, VERSION_EXISTS], **fields) is None:
            await self._call("PUT", MCP, **fields)

    async def renew(self, offer: Offer) -> bool:
        beat = self._address(offer) | {"heartBeat": "true"}
        return await self._call("POST", INSTANCE, [NO_INSTANCE], **beat) is not None

    async def leave(self, offer: Offer) -> None:
        await self._call("DELETE", INSTANCE, **self._address(offer))

    def _service(self, name: str) -> dict[str, Any]:
        return {"groupName": self.table.group, "serviceName": name}

    def _address(self, offer: Offer) -> dict[str, Any]:
        parts = urlsplit(offer.url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        return self._service(offer.service) | {"ip": parts.hostname, "port": port}

    async def _call(
        self, method: str, path: str, expected: Collection[int] = (), **fields: Any
    ) -> Any:
        """A reply's data; `None` if its code is an `expected` one."""
        fields["namespaceId"] = self.table.namespace
        place = "data" if method in ("POST", "PUT") else "params"
        response = await self._request(method, path, **{place: fields})
        if response.status_code < 500 and response.status_code not in (401, 403):
            with self._reading():
                reply = response.json()
                if reply["code"] == 0 or reply["code"] in expected:
                    return None if reply["code"] else reply["data"]
        raise self._refusal(response)

    async def _log_in(self, username: str, password: str) -> str:
        fields = {"username": username, "password": password}
        response = await self._send("POST", "/v3/auth/user/login", data=fields)
        if not response.is_success:
            raise self._refusal(response, logging_in=True)
        with self._reading():
            return f"Bearer {response.json()['accessToken']}"


def _instance(scheme: str | None, host: str, port: int, path: str | None) -> Instance:
    host = f"[{host}]" if ":" in host and not host.startswith("[") else host
    scheme = "https" if scheme == "https" else "http"
    return Instance(f"{scheme}://{host}:{port}/{(path or 'mcp').lstrip('/')}")
