"""Decides which tasks make up the next step. It does no I/O and looks at no value."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from edgewise.graph.topology import END, Join
from edgewise.trace.records import Hop, Waiting

# A node, and for a `Send` its place among the step's `Send`s and its payload.
Due = tuple[str, int | None, Any]


class Scheduler:
    """Between steps, all that it knows is in `waiting` and `held`, which may be saved and set."""

    __slots__ = ("_deferred", "_joins", "held", "waiting")

    def __init__(self, joins: Sequence[Join], deferred: Collection[str]) -> None:
        self._joins: dict[str, list[Join]] = {}
        for join in joins:
            self._joins.setdefault(join.target, []).append(join)
        self._deferred = deferred
        self.waiting: Sequence[Waiting] = ()
        self.held: Sequence[str] = ()

    def advance(self, hops: Sequence[Hop]) -> list[Due]:
        """The tasks that follow a step's hops, in the order in which their writes apply."""
        if len(hops) == 1 and not self._deferred and hops[0].kind not in ("join", "send"):
            return [] if hops[0].target == END else [(hops[0].target, None, None)]
        ready: set[str] = set()
        arrivals: dict[str, set[str]] = {}
        sends: list[Due] = []
        for hop in hops:
            if hop.kind == "send":
                sends.append((hop.target, len(sends), hop.payload))
            elif hop.kind == "join":
                arrivals.setdefault(hop.target, set()).add(hop.source)
            else:
                ready.add(hop.target)
        ready.discard(END)
        if arrivals:
            ready.update(self._arrive(arrivals))
        if self._deferred:
            ready = self._defer(ready)
        return [*((name, None, None) for name in sorted(ready)), *sends]

    def advance_over(
        self, skipped: Sequence[Due], led: Sequence[Hop], hops: Sequence[Hop]
    ) -> list[Due]:
        """Like `advance`, for hops taken in place of the step `skipped`, to which `led` had led.

        As in LangGraph, a node stays due if a full join or the end of its deferral made it so.
        """
        plain = {hop.target for hop in led if hop.kind not in ("join", "send")}
        joined = {hop.target for hop in led if hop.kind == "join"}
        joined -= {join.target for join in self.waiting}
        names = {name for name, index, _ in skipped if index is None}
        deferred = {name for name in names if name in self._deferred}
        full = names & joined | names - plain - deferred
        again = {hop.target for hop in hops if hop.kind not in ("join", "send")}
        due = self.advance([hop for hop in hops if hop.kind != "join" or hop.target not in full])
        ready = full | deferred - again | {name for name, index, _ in due if index is None}
        self.held = [name for name in self.held if name not in ready]
        sends = (task for task in due if task[1] is not None)
        return [*((name, None, None) for name in sorted(ready)), *sends]

    def _arrive(self, arrivals: dict[str, set[str]]) -> Iterable[str]:
        """The targets of the joins that are now full."""
        before = {(w.target, frozenset(w.arrived + w.awaited)): w.arrived for w in self.waiting}
        waiting, full = [join for join in self.waiting if join.target not in arrivals], []
        for join in (join for target in arrivals for join in self._joins.get(target, ())):
            earlier = before.get((join.target, frozenset(join.sources)), ())
            here = {*earlier, *arrivals[join.target]}
            arrived = tuple(source for source in join.sources if source in here)
            awaited = tuple(source for source in join.sources if source not in here)
            if not arrived or join.target == END:
                continue
            if not awaited:
                full.append(join.target)
            # A deferred node's join stays full until that node runs.
            if awaited or join.target in self._deferred:
                waiting.append(Waiting(join.target, arrived, awaited))
        self.waiting = waiting
        return full

    def _defer(self, ready: set[str]) -> set[str]:
        """Holds deferred nodes while others are ready. As in LangGraph, `Send`s do not count."""
        held = {*self.held, *(name for name in ready if name in self._deferred)}
        if ready - held:
            self.held = sorted(held)
            return ready - held
        self.held = ()
        self.waiting = [join for join in self.waiting if join.awaited]
        return held
