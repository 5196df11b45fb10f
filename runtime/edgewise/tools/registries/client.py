"""Requests to a registry's HTTP API, with its login."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from edgewise.tools.faults import ToolError, Unreachable
from edgewise.tools.instance import Instance
from edgewise.tools.settings import RegistryTable, variable

TIMEOUT = 3


class RegistryClient(ABC):
    def __init__(self, root: Path, table: RegistryTable, url: str) -> None:
        self.table = table
        self.title = f"The {table.kind} registry at {Instance(table.url)}"
        self._root = root
        self._http = httpx.AsyncClient(base_url=url, timeout=TIMEOUT)

    @abstractmethod
    async def _log_in(self, username: str, password: str) -> str:
        """The value of the `Authorization` header."""

    async def close(self) -> None:
        await self._http.aclose()

    async def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Logs in before the first request, and again when the token has run out."""
        headers, username = self._http.headers, self.table.username
        if username and "Authorization" in headers:
            response = await self._send(method, path, **options)
            if response.status_code not in (401, 403):
                return response
            headers.pop("Authorization", None)
        if username:
            name = self.table.password_env
            password = variable(self._root, name) if name else ""
            headers["Authorization"] = await self._log_in(username, password)
        return await self._send(method, path, **options)

    async def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            return await self._http.request(method, path, **options)
        except httpx.RequestError as error:
            raise Unreachable(f"{self.title} did not answer ({type(error).__name__}).") from None

    def _refusal(self, response: httpx.Response, logging_in: bool = False) -> ToolError:
        status = response.status_code
        if status >= 500:
            return Unreachable(f"{self.title} is not working (HTTP {status}).")
        if logging_in or status in (401, 403):
            return ToolError(
                f"{self.title} refused access. Check username and password_env under [registry]."
            )
        return ToolError(f"{self.title} refused a request (HTTP {status}): {response.text[:200]}")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ToolError(f"{self.title} does not answer as {self.table.kind} does.") from None
