"""Start, resume and fork for a graph of LangGraph's."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any, Literal
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.errors import GraphInterrupt
from langgraph.types import Command, Send

from edgewise.engine.context import note
from edgewise.errors import ResumeError
from edgewise.graph.topology import SEPARATOR
from edgewise.host.adapter import Watch
from edgewise.host.langgraph.alone import ROOT, Surroundings, needs_loop
from edgewise.host.langgraph.attempt import Ledger
from edgewise.host.langgraph.saver import LogSaver
from edgewise.host.langgraph.scope import Scope, restored, secrets_in
from edgewise.host.langgraph.topology import graphs_in, subgraph_of, topology_of
from edgewise.host.langgraph.watching import prepare
from edgewise.host.loop import wait_for
from edgewise.host.recorded import Launch
from edgewise.trace.log import RunLog
from edgewise.trace.records import Step
from edgewise.trace.writer import RunWriter


class LangGraphAdapter:
    engine: Literal["edgewise", "langgraph"] = "langgraph"

    def __init__(self, graph: Any, awaited: bool) -> None:
        prepare(graph)
        logging.getLogger("concurrent.futures").addFilter(_is_worth_showing)
        self._graph = graph
        self._awaited = awaited or any(map(_has_async_part, graphs_in(graph)))
        self.topology = topology_of(graph)
        self.input_schema = graph.builder.input_schema
        self.context_schema = graph.builder.context_schema

    def start(self, input: Any, thread: str | None, watch: Watch) -> Any:
        store, root = watch.store, Scope("", self._graph)
        earlier = [] if thread is None else store.runs(thread=thread, limit=1)
        parent, steps = None, 0
        writes = input.items() if isinstance(input, dict) else [(ROOT, input)]
        secrets = secrets_in(self._graph, writes)
        with store.succeeding(earlier[0] if earlier else None):
            if earlier:
                last = store.log(earlier[0].number)
                root.inherit(last, last.last_step())
                parent, steps = last.info.number, len(last.steps)
            writer = store.begin(
                watch.origin, thread, writes, parent, steps, newest=parent or 0, withheld=secrets
            )
        return self._drive(input, root, None, writer, watch)

    def resume(self, run: str, answers: Mapping[str, Any], watch: Watch) -> Any:
        writer = watch.store.reopen(run)
        try:
            log = watch.store.log(run)
            asked = {question.id: question.task for question in log.questions()}
            for id in answers.keys() - asked.keys():
                raise ResumeError(
                    f"The question {id} has been answered already, or was never asked."
                )
            input, root = self._restored(log)
        except BaseException:
            writer.give_back()
            raise
        watch.store.go_on_with(writer, watch.origin)
        for id, answer in answers.items():
            writer.answered(asked[id], id, answer)
        log.refresh()
        return self._drive(input, root, log, writer, watch)

    def fork(self, run: str, step: Step, watch: Watch) -> Any:
        log = watch.store.log(run, step.index + 1)
        input, root = self._restored(log)
        thread, number = log.info.thread, log.info.number
        writer = watch.store.begin(watch.origin, thread, (), number, len(log.steps), fork=True)
        return self._drive(input, root, log, writer, watch)

    def run_node(self, node: str, input: Any, launch: Launch, is_payload: bool) -> Any:
        *outer, name = node.split(SEPARATOR)
        graph = self._graph
        for part in outer:
            graph = graph and part in graph.nodes and subgraph_of(graph, part)
        if not graph or name not in graph.builder.nodes:
            raise ResumeError(f"The graph has no node {node} that can run alone.")
        spec = graph.builder.nodes[name]
        around = Surroundings(graph, launch.context, launch.config, self._graph.store)
        return around.call(
            spec.runnable, input, None if is_payload else spec.input_schema, wait_for
        )

    def command(
        self, update: Any, goto: Iterable[str | tuple[str, Any]], parent: bool = False
    ) -> Any:
        targets = [to if isinstance(to, str) else Send(*to) for to in goto]
        return Command(graph=Command.PARENT if parent else None, update=update, goto=targets)

    def _restored(self, log: RunLog) -> tuple[Any, Scope]:
        """Where a run stands, and its input again if it has not got past START."""
        root = Scope("", self._graph)
        if log.last_step():
            root.restore(log)
            return None, root
        root.inherit(log, None)
        given = restored(dict(log.input))
        return given.get(ROOT, given), root

    def _drive(
        self, input: Any, root: Scope, log: RunLog | None, writer: RunWriter, watch: Watch
    ) -> Any:
        ledger = Ledger(writer, watch.stand_ins)
        saver = LogSaver(root, log, ledger, watch)
        try:
            root.attach(writer)
            watch.opened(writer)
            if log and root.step >= 0:
                _recall_answers(log, ledger)
                saver.pass_gate(root, resumed=True)
            output = self._invoke(input, saver, watch)
            while saver.must_restart():
                output = self._invoke(None, saver, watch)
        except BaseException as error:
            ledger.settle_failures()
            writer.finish("failed", f"{type(error).__name__}: {error}")
            raise
        writer.finish("paused" if root.due else "done")
        return output

    def _invoke(self, input: Any, saver: LogSaver, watch: Watch) -> Any:
        graph = self._graph.copy({"checkpointer": saver})
        config = watch.config_with(thread_id=saver.root.writer.info.thread)
        config["callbacks"] = [_Tokens()]
        # Only with "sync" does LangGraph wait for the saver before it starts the next step.
        options = {"context": watch.context, "durability": "sync"}
        try:
            if self._awaited:
                return wait_for(graph.ainvoke(input, config, **options))
            return graph.invoke(input, config, **options)
        except GraphInterrupt:
            # The saver's own, after an edit.
            return saver.root.state


class _Tokens(BaseCallbackHandler):
    """Notes what chat models say. It makes none of them stream, which could change a result."""

    run_inline = True

    def __init__(self) -> None:
        self._streamed: set[UUID] = set()

    def on_llm_new_token(self, token: Any, *, run_id: UUID, **details: Any) -> None:
        text = getattr(details.get("chunk"), "text", token)
        if text:
            self._streamed.add(run_id)
            note("token", str(text))

    def on_llm_end(self, response: Any, *, run_id: UUID, **details: Any) -> None:
        text = "".join(answers[0].text for answers in response.generations if answers)
        if text and run_id not in self._streamed:
            note("token", text)
        self._streamed.discard(run_id)


def _is_worth_showing(record: logging.LogRecord) -> bool:
    """LangGraph complains that it cannot save a task that outlived a failure. We have saved it."""
    return not record.exc_info or "futures after shutdown" not in str(record.exc_info[1])


def _recall_answers(log: RunLog, ledger: Ledger) -> None:
    for task in log.tasks.values():
        if task.questions and task.status != "done":
            latest = {question.id: question for question in task.questions}.values()
            ledger.answers[task.id] = [q.answer.restore() for q in latest if q.answer]
            asked = task.questions[-1]
            ledger.last_asked[task.id] = (asked.value.peek(), asked.schema and asked.schema.load())


def _has_async_part(graph: Any) -> bool:
    builder = graph.builder
    routers = (branch.path for named in builder.branches.values() for branch in named.values())
    functions = (*(spec.runnable for spec in builder.nodes.values()), *routers)
    return any(map(needs_loop, functions))
