"""A real MCP server for tests. As a script it speaks stdio, or HTTP on the port given."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

COMMAND = [sys.executable, __file__]


def build():
    from mcp.server import MCPServer
    from mcp.types import ToolAnnotations

    server = MCPServer("weather", log_level="ERROR")
    reads = ToolAnnotations(read_only_hint=True)

    @server.tool(annotations=reads)
    async def forecast(city: str, days: int = 1) -> dict[str, str | int]:
        """Whether rain or sun is expected in a city."""
        return {"city": city, "days": days, "sky": "rain", "pid": os.getpid()}

    @server.tool(annotations=reads)
    async def add(a: int, b: int) -> int:
        """The sum of two numbers."""
        return a + b

    @server.tool()
    async def variable(name: str) -> str:
        """查询环境变量的值。"""
        return os.environ.get(name, "unset")

    @server.tool()
    async def book(ledger: str, die: bool = False, seconds: float = 0) -> int:
        """Reserve a table."""
        with open(ledger, "a") as file:
            file.write("booked\n")
        if die:
            os._exit(1)
        await asyncio.sleep(seconds)
        return os.getpid()

    @server.tool(annotations=ToolAnnotations(idempotent_hint=True))
    async def die_once(mark: str) -> int:
        """Ends the first process that is asked."""
        if not Path(mark).exists():
            Path(mark).touch()
            os._exit(1)
        return os.getpid()

    return server


class HttpServer:
    """Starts at once; `wait` returns when it listens."""

    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}/mcp"
        self.start()

    def start(self):
        self.process = subprocess.Popen([*COMMAND, str(self.port)])
        return self

    def wait(self):
        while True:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return self
            except ConnectionError:
                assert self.process.poll() is None
                time.sleep(0.02)

    def kill(self):
        self.process.kill()
        self.process.wait()


if __name__ == "__main__":
    if sys.argv[1:]:
        build().run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        build().run()
