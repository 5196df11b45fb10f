"""An open MCP session with one instance, which knows whether a failed call can have started."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import (
    ConnectionClosedError,
    MCPError,
    RequestTimeoutError,
    SessionNotFoundError,
)

from edgewise.tools.faults import ToolError
from edgewise.tools.instance import Instance, ToolSpec
from edgewise.tools.settings import ServerTable, variable

CONNECT_SECONDS = 5
# Under the five seconds after which common servers hang up, so no call races with that.
IDLE_SECONDS = 4
MOST_PAGES = 100
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


class Broken(Exception):
    """The instance did not answer. `started` unless the call provably never reached the tool."""

    def __init__(self, reason: str, started: bool) -> None:
        super().__init__(reason)
        self.started = started


class Connection:
    """Begins to connect at once. The session lives in a task of its own, as the SDK requires."""

    def __init__(self, root: Path, table: ServerTable, instance: Instance) -> None:
        self.tools: dict[str, ToolSpec] = {}
        self.usable = True
        self._table = table
        self._instance = instance
        self._status = 200
        self._calls = 0
        self._idle_and_retired = asyncio.Event()
        transport = self._http(root) if instance.url else self._stdio(root)
        self._client = Client(
            transport, read_timeout_seconds=table.timeout, validate_tool_results=False, cache=None
        )
        self._opened: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self.task = asyncio.create_task(self._live())

    async def ready(self) -> None:
        if (
            reason := self._opened.result()
            if self._opened.done()
            else await asyncio.shield(self._opened)
        ):
            raise Broken(reason, started=False)

    async def list_tools(self) -> None:
        tools: dict[str, ToolSpec] = {}
        cursor = None
        for _ in range(MOST_PAGES):
            try:
                page = await self._client.list_tools(cursor=cursor)
            except MCPError as error:
                raise Broken(self._reason(error), started=False) from None
            tools |= {tool.name: _spec(tool) for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        self.tools = tools

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> Any:
        if not self.usable:
            raise Broken("the connection was closed", started=False)
        self._calls += 1
        try:
            return _value(await self._client.call_tool(tool, dict(arguments)))
        except SessionNotFoundError:
            raise Broken("the server forgot the session", started=False) from None
        except (ConnectionClosedError, RequestTimeoutError) as error:
            # The SDK gives the same cause when it fails to take up a broken answer again.
            unsent = isinstance(error.__cause__, _NEVER_SENT)
            unsent &= error.message.startswith("HTTP request failed")
            raise Broken(self._reason(error), started=not unsent) from None
        except MCPError as error:
            if self._status >= 500:
                raise Broken(self._reason(error), started=True) from None
            raise ToolError(self._reason(error)) from None
        finally:
            self._calls -= 1
            if not self.usable:
                self.retire()

    def retire(self) -> None:
        """Takes no more calls, and closes once those under way have ended."""
        self.usable = False
        if not self._calls:
            self._idle_and_retired.set()

    async def _live(self) -> None:
        reason = "the connection was closed"
        seconds = min(self._table.timeout, 2 * CONNECT_SECONDS if self._instance.url else 600)
        try:
            async with asyncio.timeout(seconds) as limit, self._client:
                await self.list_tools()
                limit.reschedule(None)
                self._opened.set_result(None)
                await self._idle_and_retired.wait()
        except Exception as error:
            reason = self._reason(error)
        finally:
            self.usable = False
            if not self._opened.done():
                self._opened.set_result(reason)

    def _reason(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._status in (401, 403):
            return f"access was refused (HTTP {self._status}); check token_env"
        if isinstance(error, TimeoutError | RequestTimeoutError):
            return "no answer came in time"
        if isinstance(error.__cause__, _NEVER_SENT):
            return "it cannot be reached"
        if isinstance(error, ConnectionClosedError):
            return "the connection was lost" if self._instance.url else "its process ended"
        if isinstance(error, OSError):
            return f"it cannot be started: {error.strerror}"
        return f"{error} (HTTP {self._status})" if self._status >= 400 else str(error)

    def _http(self, root: Path) -> AbstractAsyncContextManager[Any]:
        name = self._table.token_env
        token = variable(root, name) if name else ""
        if not (token.isascii() and token.isprintable()):
            raise ToolError(f"{name} holds characters that no token has.")
        headers = {"Authorization": f"Bearer {token}"} if token else {}

        async def remember(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._status = response.status_code

        @asynccontextmanager
        async def transport() -> AsyncIterator[Any]:
            async with (
                httpx2.AsyncClient(
                    headers=headers,
                    timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
                    limits=httpx2.Limits(keepalive_expiry=IDLE_SECONDS),
                    event_hooks={"response": [remember]},
                ) as http,
                streamable_http_client(
                    self._instance.url, http_client=http, keep_open_on_network_error=True
                ) as streams,
            ):
                yield streams

        return transport()

    def _stdio(self, root: Path) -> AbstractAsyncContextManager[Any]:
        program, *arguments = self._instance.command
        variables = {name: variable(root, name) for name in self._table.env}
        server = StdioServerParameters(command=program, args=arguments, env=variables, cwd=root)

        # Relayed, to see the process end: a call made after that has provably not started.
        async def relay(messages: Any, onward: Any) -> None:
            with onward, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in messages:
                    await onward.send(message)
                self.retire()

        @asynccontextmanager
        async def transport() -> AsyncIterator[Any]:
            onward, relayed = anyio.create_memory_object_stream[Any](1)
            errors = sys.__stderr__ or sys.stderr
            async with stdio_client(server, errors) as (read, write):
                relaying = asyncio.create_task(relay(read, onward))
                try:
                    with relayed:
                        yield relayed, write
                finally:
                    relaying.cancel()

        return transport()


def _spec(tool: types.Tool) -> ToolSpec:
    hints = tool.annotations
    repeatable = bool(hints and (hints.read_only_hint or hints.idempotent_hint))
    return ToolSpec(tool.name, tool.description or "", tool.input_schema, repeatable)


def _value(result: types.CallToolResult) -> Any:
    """The structured result; without one, the text, or the JSON object that it spells."""
    texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
    text = "\n".join(texts)
    if result.is_error:
        raise ToolError(text or "it gave no reason")
    if result.structured_content is not None:
        return result.structured_content
    if len(texts) < len(result.content):
        return [block.model_dump(mode="json", exclude_none=True) for block in result.content]
    with suppress(ValueError):
        if text.startswith("{"):
            return json.loads(text)
    return text
