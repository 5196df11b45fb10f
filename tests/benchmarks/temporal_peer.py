"""A loop on `temporalio-langgraph`, which refuses nodes that are defined in `__main__`."""

import operator
import time
from datetime import timedelta
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph
from temporalio import workflow
from temporalio.client import Client
from temporalio.langgraph import LangGraphPlugin, graph
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

# It warns of the size of the state at every step.
QUIET = Runtime(telemetry=TelemetryConfig(logging=None))


class State(TypedDict, total=False):
    n: int
    size: int
    text: str
    log: Annotated[list, operator.add]


async def say(state):
    return {"n": state.get("n", 0) + 1, "log": ["x" * len(state["text"])]}


async def more(state):
    return "say" if state["n"] < state["size"] else END


@workflow.defn
class Counting:
    @workflow.run
    async def run(self, input: dict) -> int:
        return (await graph("counting").compile().ainvoke(input, {"recursion_limit": 10_000}))["n"]


async def peer_seconds(address, inputs, rounds):
    """The shortest time of a whole run for each input."""
    options = {"execute_in": "activity", "start_to_close_timeout": timedelta(minutes=1)}
    builder = StateGraph(State).add_node(say, metadata=options).add_edge(START, "say")
    plugin = LangGraphPlugin(graphs={"counting": builder.add_conditional_edges("say", more)})
    client, runner = await Client.connect(address, runtime=QUIET), UnsandboxedWorkflowRunner()

    async def seconds(input):
        began = time.perf_counter()
        done = await client.execute_workflow(Counting.run, input, id=str(began), task_queue="peer")
        assert done == input["size"]
        return time.perf_counter() - began

    async with Worker(
        client, task_queue="peer", workflows=[Counting], plugins=[plugin], workflow_runner=runner
    ):
        return [min([await seconds(input) for _ in range(rounds)]) for input in inputs]
