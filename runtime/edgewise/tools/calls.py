"""What a node calls. Nothing is imported, started or contacted until it does."""

from __future__ import annotations

import warnings
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from edgewise.engine.context import note
from edgewise.nodes.location import calling_module
from edgewise.packages import require_packages
from edgewise.project import SETTINGS_FILE, project_root
from edgewise.tools.faults import ToolError
from edgewise.tools.instance import ToolSpec

if TYPE_CHECKING:
    from concurrent.futures import Future

    from edgewise.tools.servers import Servers

T = TypeVar("T")
Root = str | Path | None
Arguments = Mapping[str, Any] | None


@dataclass(frozen=True, slots=True)
class RemoteTool:
    """One tool of a server. Call it with keywords, or give it to `run_agent`."""

    server: str
    name: str
    description: str
    input_schema: Mapping[str, Any]
    root: Path

    def __call__(self, /, **arguments: Any) -> Any:
        return call_tool(self.server, self.name, arguments, root=self.root)


class Catalog(NamedTuple):
    """`problems` says, by name, why a server or the registry gave no list."""

    tools: list[RemoteTool]
    problems: dict[str, str]


def call_tool(server: str, tool: str, arguments: Arguments = None, *, root: Root = None) -> Any:
    """The tool's structured result. `root` is the project; by default that of the calling file."""
    with _call(_project(root), server, tool, arguments) as answer:
        return answer.result()


def acall_tool(
    server: str, tool: str, arguments: Arguments = None, *, root: Root = None
) -> Coroutine[Any, Any, Any]:
    """The same as `call_tool`, to be awaited."""
    # Found now: once in a task, the calling file is no longer on the stack.
    project = _project(root)

    async def call() -> Any:
        from asyncio import wrap_future

        with _call(project, server, tool, arguments) as answer:
            return await wrap_future(answer)

    return call()


def server_tools(server: str, *, root: Root = None) -> list[RemoteTool]:
    project = _project(root)
    specs = _submit(project, lambda servers: servers.balancer(server).tools()).result()
    return [_remote(project, server, spec) for spec in specs]


def catalog(root: Root = None) -> Catalog:
    """The tools of all servers: those in the settings, and those in the registry."""
    project = _project(root)
    specs, problems = _submit(project, lambda servers: servers.catalog()).result()
    return Catalog([_remote(project, name, s) for name in specs for s in specs[name]], problems)


def find_tools(
    request: str, *, limit: int = 5, embeddings: bool | str | None = None, root: Root = None
) -> list[tuple[RemoteTool, float]]:
    """The tools that fit a request, with their scores, best first. A silent server is a warning."""
    project = _project(root)
    tools, problems = catalog(project)
    if not tools:
        reason = " ".join(problems.values()) or f"{project / SETTINGS_FILE} names no server."
        raise ToolError(f"There are no tools to choose from. {reason}")
    for problem in problems.values():
        warnings.warn(problem, stacklevel=2)

    from edgewise.tools.ranking import rank
    from edgewise.tools.settings import read_tool_settings

    if embeddings is None:
        embeddings = read_tool_settings(project).find.embeddings
    return rank(request, tools, embeddings)[:limit]


def match_tool(
    request: str, *, embeddings: bool | str | None = None, root: Root = None
) -> RemoteTool:
    """The tool that fits a request best. The trace shows it with its nearest rivals."""
    ranked = find_tools(request, limit=3, embeddings=embeddings, root=root)
    if not ranked:
        raise ToolError(
            f"No tool's description shares a word with {request[:200]!r}. Ranking by meaning may"
            f" find one: set embeddings = true under [find] in {SETTINGS_FILE}."
        )
    scores = {f"{tool.server}.{tool.name}": round(score, 3) for tool, score in ranked}
    note("match", {"rule": "description", "picked": next(iter(scores)), "scores": scores})
    return ranked[0][0]


@contextmanager
def _call(project: Path, server: str, tool: str, arguments: Arguments) -> Iterator[Future[Any]]:
    _require_packages()
    from edgewise.tools.balancer import Route

    route, given = Route(), _sendable(f"{server}.{tool}", arguments or {})
    answer = _submit(project, lambda servers: servers.balancer(server).call(tool, given, route))
    fields: dict[str, Any] = {"server": server, "tool": tool, "arguments": given}
    try:
        yield answer
        fields["result"] = answer.result()
    except Exception as error:
        fields["error"] = str(error)
        raise
    finally:
        answer.cancel()
        note("tool", fields | {"instance": route.instance, "failovers": route.failovers})


def _sendable(title: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Tried here, since what the SDK cannot encode ends the connection for other calls too."""
    from pydantic_core import to_json

    if not isinstance(arguments, Mapping):
        raise ToolError(f"The arguments of {title} must be a dict, not {type(arguments).__name__}.")
    for name, value in arguments.items():
        try:
            to_json({name: value})
        except ValueError as error:
            raise ToolError(f"The argument {name!r} of {title} is not JSON: {error}") from None
    return dict(arguments)


def _submit(project: Path, work: Callable[[Servers], Awaitable[T]]) -> Future[T]:
    _require_packages()
    from edgewise.tools.loop import submit
    from edgewise.tools.servers import Servers

    async def run() -> T:
        return await work(Servers.of(project))

    return submit(run())


@cache
def _require_packages() -> None:
    require_packages("edgewise.tools", {"mcp": "mcp", "httpx": "httpx", "dotenv": "python-dotenv"})


def _project(root: Root) -> Path:
    if root is not None:
        return Path(root).absolute()
    own = _root_of(calling_module())
    return own if (own / SETTINGS_FILE).exists() else project_root(Path.cwd())


@cache
def _root_of(module: Path) -> Path:
    """Kept, so that a call does not walk up the folders again."""
    return project_root(module)


def _remote(project: Path, server: str, spec: ToolSpec) -> RemoteTool:
    return RemoteTool(server, spec.name, spec.description, spec.input_schema, project)
