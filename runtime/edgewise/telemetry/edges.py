"""Which crossings led to each task. A join or a deferred node gathers them over several steps."""

from collections.abc import Iterable, Sequence

from edgewise.graph.topology import END
from edgewise.trace.log import RunLog
from edgewise.trace.records import Crossing, Step, prefix_of


class Arrivals:
    """Follows the graph at one path, step by step. `into` is by the next step's tasks."""

    def __init__(self, path: str) -> None:
        self.step = -1
        self.into: dict[str, list[Crossing]] = {}
        self._path = path
        self._waiting: dict[str, list[Crossing]] = {}

    def advance(
        self, step: int, crossings: Iterable[Crossing], due: Sequence[str], unfilled: set[str]
    ) -> None:
        """`unfilled` are the nodes whose join still waits, even if another edge makes them due."""
        sends, prefix = [], prefix_of(self._path)
        for crossing in crossings:
            if crossing.kind == "send":
                sends.append(crossing)
            elif crossing.target != prefix + END:
                self._waiting.setdefault(crossing.target, []).append(crossing)
        self.step, self.into = step, {}
        for id in due:
            name, _, *index = id.rpartition("|")[2].split(":")
            if index:
                self.into[id] = [sends[int(index[0])]]
                continue
            arrived = self._waiting.pop(node := prefix + name, [])
            if node in unfilled:
                self._waiting[node] = [crossing for crossing in arrived if crossing.kind == "join"]
                arrived = [crossing for crossing in arrived if crossing.kind != "join"]
            self.into[id] = arrived

    def read(self, log: RunLog, until: int) -> None:
        """Advances over the stored steps up to the number `until`, each as it was last edited."""
        steps, unread = log.steps_at(self._path), dict[int, Step]()
        for step in reversed(steps):
            if step.number <= self.step:
                break
            if step.number <= until:
                unread.setdefault(step.number, step)
        for step in reversed(unread.values()):
            crossings = (crossing for id in step.tasks for crossing in log.tasks[id].crossings)
            unfilled = {join.target for join in step.waiting if join.awaited}
            self.advance(step.number, crossings, step.next, unfilled)
