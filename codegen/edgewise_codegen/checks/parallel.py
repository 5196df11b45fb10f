"""Checks on branches that surely run side by side, by stepping through them as a run would."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from edgewise.graph.topology import END, START, Join
from edgewise_codegen.checks.paths import cycles, fixed_successors, reached, successors
from edgewise_codegen.checks.problem import Fix, Problem, found, quoted
from edgewise_codegen.edits.kinds import AddJoin, SetDefer, SetReducer
from edgewise_codegen.model import Code, Graph

MAX_VISITS = 4
"""How often one node is stepped through in all. It keeps the check linear."""


def parallel_branches(graph: Graph, code: Code) -> Iterator[Problem]:
    return _Stepper(graph, code).problems()


class _Stepper:
    def __init__(self, graph: Graph, code: Code) -> None:
        self._graph = graph
        self._code = code
        self._fixed = fixed_successors(graph)
        self._keys = {key.name: key for key in graph.topology.keys}
        self._deferred = {node.name for node in graph.topology.nodes if node.defer}
        self._joins: dict[str, list[Join]] = {}
        for join in code.joins:
            for source in set(join.sources) if join.target not in graph.uncertain else ():
                self._joins.setdefault(source, []).append(join)
        self._visits: Counter[str] = Counter()
        self._reported: set[tuple[str, ...]] = set()

    def problems(self) -> Iterator[Problem]:
        groups = {name: set(node.together) for name, node in self._code.nodes.items() if node.plain}
        for router, written in self._code.routers.items():
            if written.plain and router not in self._graph.uncertain:
                groups.setdefault(router.source, set()).update(written.together)
        for source in reached(successors(self._graph.topology.edges), [START]):
            fixed = self._fixed.get(source, [])
            if len(fixed) > 1 and not self._visits[source]:
                yield from self._step_from(source, fixed)
            for index, group in enumerate(sorted(groups.get(source, ()))):
                beside = [t for t in fixed if t not in group] if index < MAX_VISITS else []
                if len(tasks := [*beside, *group]) > 1:
                    yield from self._step_from(source, tasks)

    def _step_from(self, source: str, tasks: list[str]) -> Iterator[Problem]:
        ran: dict[str, str] = {}
        causes = dict.fromkeys(tasks, source)
        awaited: dict[Join, set[str]] = {}
        while tasks := [name for name in tasks if self._may_step(name)]:
            if len(tasks) > 1:
                yield from self._conflicts(tasks)
            following: dict[str, str] = {}
            for name in dict.fromkeys(tasks):
                self._visits[name] += 1
                if ran.setdefault(name, causes[name]) != causes[name]:
                    yield from self._twice(name, ran[name], causes[name])
                    continue
                following.update(dict.fromkeys(self._fixed.get(name, ()), name))
                for join in self._joins.get(name, ()):
                    if join not in awaited:
                        awaited[join] = set(join.sources)
                    awaited[join].discard(name)
                    if not awaited[join]:
                        del awaited[join]
                        following[join.target] = name
            tasks, causes = list(following), following

    def _may_step(self, name: str) -> bool:
        known = name in self._code.nodes and name != END and name not in self._graph.uncertain
        return known and name not in self._deferred and self._visits[name] < MAX_VISITS

    def _conflicts(self, tasks: list[str]) -> Iterator[Problem]:
        writers: dict[str, list[str]] = {}
        for name in tasks:
            node = self._code.nodes[name]
            for written in {write.key for write in node.writes if write.always and node.plain}:
                writers.setdefault(written, []).append(name)
        for written, names in writers.items():
            key = self._keys.get(written)
            if len(names) < 2 or not key or key.reducer or self._code.state.keys[written].opaque:
                continue
            names = list(dict.fromkeys(names))
            if not self._is_new("write-conflict", written, *names):
                continue
            who = (
                f"{quoted(*names)} write"
                if names[1:]
                else f"The tasks sent to {quoted(*names)} write"
            )
            message = f"{who} {quoted(written)} in the same step, and it has no reducer."
            reducer = "merge" if key.type.lower().startswith("dict") else "append"
            fix = Fix(
                f"Give it the reducer {reducer}", (SetReducer(self._graph.id, written, reducer),)
            )
            site = next(w.site for w in self._code.nodes[names[-1]].writes if w.key == written)
            usable = None if key in self._graph.locked else fix
            yield found("write-conflict", self._graph, names[-1], message, usable, site.place)

    def _twice(self, name: str, first: str, second: str) -> Iterator[Problem]:
        if name in self._looping or not self._is_new("runs-twice", name):
            return
        fix = Fix(f"Defer {quoted(name)}", (SetDefer(self._graph.id, name, True),))
        if all(s != START and name in self._fixed.get(s, ()) for s in (first, second)):
            fix = Fix("Wait for both", (AddJoin(self._graph.id, (first, second), name),))
        message = (
            f"{quoted(name)} runs after {quoted(first)} and again after {quoted(second)}, "
            "because the branches differ in length."
        )
        yield found("runs-twice", self._graph, name, message, fix)

    def _is_new(self, *finding: str) -> bool:
        new = finding not in self._reported
        self._reported.add(finding)
        return new

    @cached_property
    def _looping(self) -> set[str]:
        return set().union(*cycles(self._fixed))
