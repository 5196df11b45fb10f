"""Takes a graph of either engine through its adapter, in this process."""

from types import SimpleNamespace

from edgewise.host.adapter import Watch
from edgewise.host.finding import find_graph
from edgewise.trace.diff import path_taken
from edgewise.trace.store import Origin, RunStore


class Player:
    def __init__(self, graph, gate=lambda boundary: None, store=None, module="", **options):
        self.adapter = find_graph(SimpleNamespace(graph=graph), "graph")[1]
        self.store = store or RunStore.in_memory()
        origin = Origin(module, "graph", self.adapter.engine, self.adapter.topology)
        self.watch = Watch(self.store, origin, lambda writer: None, gate, **options)

    @property
    def log(self):
        return self.store.log("last")

    def start(self, input, thread=None):
        return self.adapter.start(input, thread, self.watch)

    def resume(self, *answers):
        ids = [question.id for question in self.log.questions()]
        return self.adapter.resume(self.log.info.id, dict(zip(ids, answers)), self.watch)  # noqa: B905

    def fork(self, step):
        return self.adapter.fork(self.log.info.id, step, self.watch)

    def finish(self, begin, answer, passing=()):
        """Calls `begin`, then resumes past pauses and the errors `passing` to the run's end."""
        work = begin
        while True:
            try:
                result = work()
                if self.log.info.status == "done":
                    return result
            except passing:
                pass
            answers = [answer(question.value.json()) for question in self.log.questions()]
            work = lambda answers=answers: self.resume(*answers)  # noqa: E731

    def edges(self):
        return [(c.source, c.target, c.kind, c.label) for c in path_taken(self.log)]

    def notes(self, kind):
        log = self.log
        return [(log.tasks[n.task].node, n.data.json()) for n in log.notes if n.kind == kind]
