"""Spreads one server's calls over its healthy instances, and moves those that may be moved."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from edgewise.errors import GraphError, did_you_mean
from edgewise.tools.connection import Broken, Connection
from edgewise.tools.faults import CallInDoubt, ToolError, Unreachable
from edgewise.tools.instance import Instance, ToolSpec
from edgewise.tools.registries import Directory

FIRST_REST, LONGEST_REST = 0.1, 2.0


@dataclass(slots=True)
class Route:
    """Where a call went: the instance that had it last, and each one that it left, with why."""

    instance: str | None = None
    failovers: list[dict[str, str]] = field(default_factory=list)

    def left(self, reason: object) -> None:
        self.failovers.append({"instance": self.instance or "", "reason": str(reason)})
        self.instance = None


@dataclass(slots=True, eq=False)
class Member:
    """An instance that has failed rests, for longer each time, before it is probed."""

    instance: Instance
    connection: Connection | None = None
    rest: float = 0
    probe_at: float = 0

    def fail(self, connection: Connection) -> None:
        connection.retire()
        if connection is self.connection:
            self.connection = None
            self.rest = min(2 * self.rest or FIRST_REST, LONGEST_REST)
            self.probe_at = time.monotonic() + self.rest


class Balancer:
    def __init__(
        self,
        name: str,
        service: str,
        directory: Directory,
        refresh: float,
        connect: Callable[[Instance], Connection],
    ) -> None:
        self._name = name
        self._service = service
        self._directory = directory
        self._refresh = refresh
        self._connect = connect
        self._members: dict[Instance, Member] = {}
        self._turns = count()
        self._lookup: asyncio.Task[GraphError | None] | None = None
        self._looked_up = 0.0
        self._probes: dict[Member, asyncio.Task[None]] = {}

    async def call(self, tool: str, arguments: Mapping[str, Any], route: Route) -> Any:
        known: dict[str, ToolSpec] | None = None
        async with aclosing(self._connections(route)) as connections:
            async for member, connection in connections:
                try:
                    if tool not in connection.tools:
                        await connection.list_tools()
                    if tool in connection.tools:
                        return await connection.call(tool, arguments)
                    known = connection.tools
                    route.left("it has no such tool")
                except Broken as error:
                    member.fail(connection)
                    if error.started and not connection.tools[tool].repeatable:
                        raise CallInDoubt(
                            f"{self._name}.{tool} was sent to {member.instance}, but {error}. It"
                            " may have run. It was not sent again, as the server does not mark it"
                            " read-only or idempotent."
                        ) from None
                    route.left(error)
                    if not error.started:
                        # It may only have been restarted.
                        member.probe_at = 0
                except ToolError as error:
                    raise ToolError(f"{self._name}.{tool} failed: {error}") from None
        if known is None:
            raise self._unreachable(route)
        hint = did_you_mean(tool, known) or f" It has: {', '.join(known) or 'none'}."
        raise ToolError(f'The server "{self._name}" has no tool "{tool}".{hint}')

    async def tools(self) -> list[ToolSpec]:
        async with aclosing(self._connections(route := Route())) as connections:
            async for member, connection in connections:
                try:
                    await connection.list_tools()
                    return list(connection.tools.values())
                except Broken as error:
                    member.fail(connection)
                    route.left(error)
        raise self._unreachable(route)

    def close(self) -> None:
        for member in self._members.values():
            if member.connection:
                member.connection.retire()

    async def _connections(self, route: Route) -> AsyncGenerator[tuple[Member, Connection], None]:
        """The healthy members from this call's turn on; then, from a fresh list, any other."""
        now = time.monotonic()
        if self._members and now - self._looked_up > self._refresh:
            self._look_up()
        tried: set[Member] = set()
        for last_resort in (False, True):
            if last_resort or not self._members:
                problem = await asyncio.shield(self._look_up())
                if problem and not self._members:
                    raise problem
            members = list(self._members.values())
            if last_resort:
                members = [m for m in members if m not in tried or not (m.rest and m.probe_at)]
            else:
                members = self._in_turn(members, now)
            for member in members:
                tried.add(member)
                route.instance = str(member.instance)
                try:
                    connection = await self._opened(member)
                except Broken as error:
                    route.left(error)
                else:
                    yield member, connection

    def _in_turn(self, members: list[Member], now: float) -> list[Member]:
        healthy = [member for member in members if not member.rest]
        for member in members:
            if member.rest and member.probe_at <= now and member not in self._probes:
                self._probes[member] = asyncio.create_task(self._probe(member))
        first = next(self._turns) % (len(healthy) or 1)
        return healthy[first:] + healthy[:first]

    async def _probe(self, member: Member) -> None:
        """In the background, so that no call waits for an instance that is still down."""
        with suppress(Broken, GraphError):
            await self._opened(member)
        del self._probes[member]

    async def _opened(self, member: Member) -> Connection:
        if member.connection is None or not member.connection.usable:
            member.connection = self._connect(member.instance)
        connection = member.connection
        try:
            await connection.ready()
        except Broken:
            member.fail(connection)
            raise
        member.rest = 0
        return connection

    def _look_up(self) -> asyncio.Task[GraphError | None]:
        if self._lookup is None or self._lookup.done():
            self._lookup = asyncio.create_task(self._take_list())
        return self._lookup

    async def _take_list(self) -> GraphError | None:
        """The last known list stays while the registry is down, or has restarted empty."""
        try:
            instances = await self._directory.instances(self._service)
        except GraphError as error:
            return error
        finally:
            self._looked_up = time.monotonic()
        if not instances:
            return Unreachable(f'The registry lists no instance of "{self._service}".')
        before = self._members
        self._members = {each: before.get(each) or Member(each) for each in instances}
        for instance, member in before.items():
            if instance not in self._members and member.connection:
                member.connection.retire()
        return None

    def _unreachable(self, route: Route) -> Unreachable:
        reasons = {left["instance"]: left["reason"] for left in route.failovers}
        listed = "; ".join(f"{instance}: {reason}" for instance, reason in reasons.items())
        return Unreachable(f'No instance of "{self._name}" answered. {listed}.')
