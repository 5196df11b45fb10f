"""Listens for a served graph, and keeps it in the project's registry for as long as it does."""

import asyncio
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import uvicorn

from edgewise.deploy.app import MCP_PATH, web_app
from edgewise.deploy.guard import is_loopback
from edgewise.deploy.mcp_tools import tool_specs
from edgewise.deploy.service import Service
from edgewise.errors import GraphError
from edgewise.tools.faults import Unreachable
from edgewise.tools.registries import Offer, Registry, open_registry
from edgewise.tools.settings import read_tool_settings, web_address
from edgewise.trace.secrets import SHORTEST_VARIABLE

TOKEN_VARIABLE = "EDGEWISE_TOKEN"
FINISHING_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Address:
    """`advertise` is the URL at which others reach the server, if that is not its own."""

    host: str
    port: int
    token: str | None = None
    advertise: str | None = None
    allowed: Sequence[str] = ()

    def __post_init__(self) -> None:
        try:
            if self.advertise:
                web_address(self.advertise)
        except ValueError:
            raise GraphError(
                "--advertise takes a URL, such as https://graphs.example.com."
            ) from None
        if not self.token and not all(map(is_loopback, self.names)):
            raise GraphError(
                f"Serving beyond this machine needs a token. Set {TOKEN_VARIABLE} in the"
                " environment or in .env."
            )
        if self.token and len(self.token) < SHORTEST_VARIABLE:
            raise GraphError(f"{TOKEN_VARIABLE} needs {SHORTEST_VARIABLE} characters or more.")
        if self.host in ("", "0.0.0.0", "::") and not (self.advertise or self.allowed):
            raise GraphError(
                "To listen on every address, say what callers will call this machine:"
                " --advertise URL or --allow-host NAME."
            )

    @property
    def names(self) -> list[str]:
        advertised = [urlsplit(self.advertise).hostname or ""] if self.advertise else []
        return [*advertised, *self.allowed, self.host]

    def url(self, port: int) -> str:
        host = self.host if self.host not in ("", "0.0.0.0", "::") else self.names[0]
        own = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        return self.advertise.rstrip("/") if self.advertise else own


class _Server(uvicorn.Server):
    """Leaves the registry before it stops listening, so that no caller is sent to a closed port."""

    def __init__(self, config: uvicorn.Config, service: Service, url: str) -> None:
        super().__init__(config)
        self._url = url
        self._offer = Offer(service.name, url + MCP_PATH, service.description, tool_specs(service))
        self._table = read_tool_settings(service.root).registry
        self._registry = self._table and open_registry(service.root, self._table)
        self._keeping: asyncio.Task[None] | None = None
        self._registered = self._complained = False

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self._table and self._registry:
            try:
                await self._stay_listed(self._registry, Unreachable)
            except GraphError:
                await super().shutdown(sockets)
                raise
            self._keeping = asyncio.create_task(self._keep(self._registry, self._table.heartbeat))
        _say(f"Serving {self._offer.service} at {self._url} (MCP at {MCP_PATH}, the API at /docs).")

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._keeping and self._registry:
            self._keeping.cancel()
            with suppress(GraphError):
                await self._registry.leave(self._offer)
            await self._registry.close()
        await super().shutdown(sockets)

    async def _keep(self, registry: Registry, seconds: float) -> None:
        while True:
            await asyncio.sleep(seconds)
            await self._stay_listed(registry, GraphError)

    async def _stay_listed(self, registry: Registry, passing: type[GraphError]) -> None:
        try:
            if not (self._registered and await registry.renew(self._offer)):
                self._registered = False
                await registry.register(self._offer)
            self._registered, self._complained = True, False
        except passing as error:
            if not self._complained:
                _say(f"{error} Still trying to register.")
            self._complained = True


def serve(service: Service, address: Address, max_bytes: int) -> None:
    """Returns once the process is told to stop."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family)
    except OSError as error:
        raise GraphError(f"Cannot listen on port {address.port}: {error.strerror}.") from None
    # Accepted sockets inherit this; without it a reply in two writes waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = web_app(service, address.names, address.token, max_bytes)
    config = uvicorn.Config(
        app, log_level="warning", ws="none", timeout_graceful_shutdown=FINISHING_SECONDS
    )
    with listener:
        _Server(config, service, address.url(listener.getsockname()[1])).run([listener])


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
