"""Which graph of a module is meant: a compiled graph, a builder or what a factory returns."""

import atexit
import inspect
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from types import ModuleType
from typing import Any

import edgewise
from edgewise.errors import GraphError, did_you_mean
from edgewise.graph.topology import Topology
from edgewise.host.adapter import Adapter, EdgewiseAdapter

BUILDS = {"StateGraph", "create_react_agent", "create_agent", "create_supervisor", "create_swarm"}
RUNS = {"invoke", "ainvoke", "stream", "astream", "astream_events"}

# What factories have opened stays open for as long as their graphs may run.
OPENED = ExitStack()


class NoGraphError(GraphError):
    """A module has no graph, or several, or none of the name that was asked for."""


def find_graph(module: ModuleType, name: str | None) -> tuple[str, Adapter]:
    """The graph's name in the module, and the adapter that runs it."""
    graphs = _graphs(module)
    name = name or _main_name(module, graphs)
    value = _look_up(module, name, graphs)
    # The module's own compiled graph has the options that it was compiled with.
    for other, graph in graphs.items():
        if getattr(graph, "builder", None) is value:
            return other, _adapt(graph)
    awaited = False
    if not _is_graph(value) and callable(value):
        value, awaited = _build(name, value)
    if not _is_graph(value):
        raise NoGraphError(
            f"{name} in {module.__file__} gives {type(value).__name__}, not a StateGraph."
        )
    return name, _adapt(value, awaited)


def _is_graph(value: object) -> bool:
    kinds: list[type] = [edgewise.StateGraph, edgewise.CompiledGraph]
    if theirs := sys.modules.get("langgraph.graph.state"):
        kinds += [theirs.StateGraph, theirs.CompiledStateGraph]
    return issubclass(type(value), tuple(kinds))


def _adapt(graph: Any, awaited: bool = False) -> Adapter:
    if not hasattr(graph, "invoke"):
        graph = graph.compile()
    if isinstance(graph, edgewise.CompiledGraph):
        return EdgewiseAdapter(graph, awaited)
    from edgewise.host.langgraph.adapter import LangGraphAdapter

    return LangGraphAdapter(graph, awaited)


def _graphs(module: ModuleType) -> dict[str, Any]:
    """The module's graphs, each once: a builder only if it is not there compiled."""
    found = {name: value for name, value in vars(module).items() if _is_graph(value)}
    compiled = {id(getattr(value, "builder", None)) for value in found.values()}
    unique = {id(value): name for name, value in found.items() if id(value) not in compiled}
    return {name: found[name] for name in unique.values()}


def _main_name(module: ModuleType, graphs: dict[str, Any]) -> str:
    names = list(graphs)
    if len(names) > 1:
        shapes = {name: _adapt(graph).topology for name, graph in graphs.items()}
        # The outermost comes last, and is refused at once if it is too large.
        inner = {part for shape in reversed(shapes.values()) for part in _subgraphs(shape)}
        names = [name for name in names if shapes[name] not in inner]
        names = ["graph"] if "graph" in names else names
    names = names or _factories(module)
    if len(names) == 1:
        return names[0]
    if names:
        raise NoGraphError(
            f"{module.__file__} has several graphs: {', '.join(names)}. "
            f"Name one, as in {module.__file__}:{names[-1]}."
        )
    raise NoGraphError(
        f"{module.__file__} has no graph. Assign a StateGraph to a variable, or name a function "
        "that returns one, as in FILE:NAME."
    )


def _subgraphs(topology: Topology) -> Iterator[Topology]:
    return (node.subgraph for node in topology.expanded().nodes if node.subgraph)


def _factories(module: ModuleType) -> list[str]:
    """Functions that seem to return a graph without running it, and that none such calls."""
    uses = {
        name: set(inspect.unwrap(value).__code__.co_names)
        for name, value in vars(module).items()
        if inspect.isfunction(value) and value.__module__ == module.__name__
    }
    uses = {name: used for name, used in uses.items() if not used & RUNS}
    builders = {name for name, used in uses.items() if used & BUILDS}
    builders |= {name for name, used in uses.items() if used & builders and "compile" in used}
    return [n for n in uses if n in builders and not any(n in uses[b] for b in builders - {n})]


def _look_up(module: ModuleType, name: str, graphs: dict[str, Any]) -> Any:
    value: Any = module
    for part in name.split("."):
        owner = _build(name, value)[0] if isinstance(value, type) else value
        if not hasattr(owner, part):
            hint = did_you_mean(name, [*graphs, *_factories(module)])
            raise NoGraphError(f'{module.__file__} has nothing named "{name}".{hint}')
        value = getattr(owner, part)
    return value


def _build(name: str, factory: Callable[..., Any]) -> tuple[Any, bool]:
    """What a factory gives, and whether it took the event loop to get it."""
    offered: dict[str, Any] = {
        "config": {"configurable": {}},
        "checkpointer": None,
        "saver": None,
        "store": None,
    }
    needed = [
        parameter.name
        for parameter in inspect.signature(factory).parameters.values()
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    if lacking := [parameter for parameter in needed if parameter not in offered]:
        raise NoGraphError(
            f"{name} needs {', '.join(lacking)}. Assign its result to a variable of the module, "
            f"as in graph = {name}(...)."
        )
    value = factory(**{parameter: offered[parameter] for parameter in needed})
    if hasattr(value, "__aenter__"):
        from edgewise.host.loop import entered

        return _kept_open(entered(value)), True
    if hasattr(value, "__enter__"):
        value = _kept_open(value)
    if isinstance(value, Awaitable):
        from edgewise.host.loop import wait_for

        return wait_for(value), True
    return value, False


def _kept_open(manager: AbstractContextManager[Any]) -> Any:
    value = OPENED.enter_context(manager)
    # Registered this late, it runs before the exit handlers of the libraries that it uses.
    atexit.register(OPENED.close)
    return value
