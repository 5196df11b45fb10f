"""One graph as a service: starts and resumes its runs, and reports them as plain JSON."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from edgewise.errors import GraphError, ResumeError, StoreError
from edgewise.host.protocol import Advanced, Event, Finished, Loaded, Resume, Start, Started
from edgewise.host.recorded import open_questions
from edgewise.trace.log import RunLog
from edgewise.trace.records import Crossing
from edgewise.trace.store import RunStore

Json = dict[str, Any]


class UnknownRun(GraphError):
    """This graph has no run of that id."""


@dataclass(frozen=True, slots=True)
class Service:
    """`perform` gives the events of one request, of which the last is its `Finished`."""

    name: str
    description: str
    module: Path
    root: Path
    graph: Loaded
    perform: Callable[[Start | Resume], AsyncIterator[Event]]

    async def finish(self, request: Start | Resume) -> Finished:
        return [event async for event in self.perform(request) if isinstance(event, Finished)][-1]

    async def stream(self, request: Start | Resume) -> AsyncIterator[tuple[str, Json]]:
        """`started`, an `edge` for each crossing from now on, and the `outcome`."""
        with await asyncio.to_thread(RunStore.in_project, self.root) as store:
            log: RunLog | None = None
            if isinstance(request, Resume):
                log = await asyncio.to_thread(store.log, request.run)
            told = len(log.crossings) if log else 0
            async for event in self.perform(request):
                if isinstance(event, Started):
                    yield "started", asdict(event)
                    log = log or await asyncio.to_thread(store.log, event.run)
                elif log and isinstance(event, Advanced | Finished):
                    await asyncio.to_thread(log.refresh)
                    for crossing in log.crossings[told:]:
                        yield "edge", _edge(crossing)
                    told = len(log.crossings)
                if isinstance(event, Finished):
                    yield "outcome", outcome_of(event)

    def report(self, run: str) -> Json:
        with RunStore.in_project(self.root) as store:
            log = self._log(store, run)
            return {
                "run": run,
                "status": log.info.status,
                "questions": list(map(asdict, open_questions(log))),
                "edges": list(map(_edge, log.crossings)),
            }

    def resumption(self, run: str, given: Mapping[str, Any]) -> Resume:
        """`given` has the `answer` to the one open question, or `answers` by id, or neither."""
        with RunStore.in_project(self.root) as store:
            log = self._log(store, run)
            status, ids = log.info.status, [question.id for question in open_questions(log)]
        if status in ("done", "running"):
            raise ResumeError(f"Run {run} is {status}, so it cannot be resumed.")
        answers = given.get("answers") or {}
        if answers and given.get("answer") is not None:
            raise ResumeError("Give answer or answers, not both.")
        if "answer" in given and not answers:
            if len(ids) != 1:
                raise ResumeError(f"Run {run} has {len(ids)} open questions. Give answers by id.")
            answers = {ids[0]: given["answer"]}
        if closed := answers.keys() - set(ids):
            raise ResumeError(f"Run {run} has no open question {min(closed)}.")
        return Resume(run, answers)

    def _log(self, store: RunStore, run: str) -> RunLog:
        """Only a whole id will do: a number or `last` would let one caller reach another's run."""
        try:
            info = store.run(run)
        except StoreError:
            info = None
        if not info or (info.id, info.module, info.graph) != (
            run,
            str(self.module),
            self.graph.name,
        ):
            raise UnknownRun(f"There is no run {run[:80]}.")
        return store.log(run)


def _edge(crossing: Crossing) -> Json:
    return {"step": crossing.step, **asdict(crossing.edge)}


def outcome_of(finished: Finished) -> Json:
    """The run's own process has already withheld its secrets."""
    return {
        "run": finished.run,
        "status": finished.status,
        "state": finished.result,
        "questions": list(map(asdict, finished.questions)),
        "error": finished.failure and finished.failure.message,
    }
