"""Between what a LangGraph task returned and the edges that it crossed, in both directions."""

from collections.abc import Iterable, Sequence
from typing import Any

from langgraph._internal._constants import TASKS
from langgraph.types import Command, Send

from edgewise.errors import RouteError
from edgewise.graph.topology import END, label_text
from edgewise.trace.records import Hop

Writes = list[tuple[str, Any]]


class UnknownLabelError(RouteError, KeyError):
    """LangGraph's bare `KeyError`, with the router's name and labels."""

    __str__ = RouteError.__str__


def update_of(graph: Any, node: str, output: Any) -> Writes:
    """The writes to the state that LangGraph makes of a node's return value."""
    return list(graph.nodes[node].writers[0].writes[0].mapper(output) or ())


def command_hops(source: str, output: Any) -> list[Hop]:
    outputs = output if isinstance(output, list | tuple) else [output]
    gotos = [command.goto for command in outputs if isinstance(command, Command)]
    return [
        Hop(source, to.node, "send", payload=to.arg)
        if isinstance(to, Send)
        else Hop(source, to, "goto")
        for goto in gotos
        for to in _plain_names([goto] if isinstance(goto, str | Send) else goto)
    ]


def fixed_hops(builder: Any) -> dict[str, list[Hop]]:
    """The direct and join edges out of each node."""
    hops: dict[str, list[Hop]] = {}
    for source, target in sorted(builder.edges):
        hops.setdefault(source, []).append(Hop(source, target))
    for sources, target in sorted(builder.waiting_edges):
        for source in sources:
            hops.setdefault(source, []).append(Hop(source, target, "join"))
    return hops


def router_hops(source: str, router: str, table: dict[Any, str] | None, answer: Any) -> list[Hop]:
    picks = answer if isinstance(answer, list | tuple) else [answer]
    labels = [pick for pick in picks if not isinstance(pick, Send)]
    if table and (unknown := [label for label in labels if label not in table]):
        raise UnknownLabelError(
            f"The router {router} after {source} answered {unknown[0]!r}, which is not in its "
            f"table. Its labels are {', '.join(map(repr, table))}."
        )
    sent = {pick.node for pick in picks if isinstance(pick, Send)}
    untaken = tuple(
        label_text(label)
        for label, to in (table or {}).items()
        if label not in labels and to not in sent
    )
    return [
        Hop(source, pick.node, "send", None, router, untaken, pick.arg)
        if isinstance(pick, Send)
        else Hop(
            source,
            label_text(table[pick] if table else pick),
            "route",
            label_text(pick),
            router,
            untaken,
        )
        for pick in picks
    ]


def distinct(hops: Iterable[Hop]) -> list[Hop]:
    """Without repeats, but every `Send` is a crossing of its own."""
    unique = {place if hop.kind == "send" else hop[:5]: hop for place, hop in enumerate(hops)}
    return list(unique.values())


def triggers_of(builder: Any, node: str, hops: Sequence[Hop]) -> Writes:
    """The writes by which LangGraph schedules the targets of a node's hops."""
    writes: Writes = [
        (join_channel(sources, target), node)
        for sources, target in builder.waiting_edges
        if node in sources and target != END
    ]
    for hop in hops:
        if hop.kind == "send":
            writes.append((TASKS, Send(hop.target, hop.payload)))
        elif hop.kind != "join" and hop.target != END:
            writes.append((trigger_channel(hop.target), None))
    return writes


def trigger_channel(node: str) -> str:
    return f"branch:to:{node}"


def join_channel(sources: Sequence[str], target: str) -> str:
    return f"join:{'+'.join(sources)}:{target}"


def _plain_names(targets: Iterable[Any]) -> list[Any]:
    return [to if isinstance(to, Send) else label_text(to) for to in targets]
