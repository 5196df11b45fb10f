"""Definitions that an export copies as text, so that LangGraph gives Edgewise's result.

Edgewise never imports this module. Each definition may use the others and the imports.
"""

from typing import Annotated, Any, TypedDict

from langchain_core.runnables import RunnableLambda
from langgraph.channels import BinaryOperatorAggregate
from langgraph.types import Command, Overwrite, Send

from edgewise.graph.reducers import add_messages


class MessagesState(TypedDict):
    """The state of a chat. Messages stay plain dicts."""

    messages: Annotated[list[Any], add_messages]


def note(kind: str, data: Any) -> None:
    """LangGraph keeps no trace to add to."""


class Reduced(BinaryOperatorAggregate[Any]):
    """A key that begins as `start()`, and whose first write goes through the reducer too."""

    def update(self, values: Any) -> bool:
        if values and not self.is_available():
            self.value = None
        return super().update(values)


def on_copy(reducer: Any) -> Any:
    """LangGraph tries a node's writes on the live value before it asks that node's routers."""
    from copy import deepcopy

    return lambda old, new: reducer(deepcopy(old), new)


def only_writes(subgraph: Any, *reduced: str) -> Any:
    """A node that hands up what `subgraph` wrote, rather than its whole state.

    `reduced` names the parent's keys that have a reducer.
    """
    # Imported here, so that the module stays free to use these names.
    import operator
    from copy import copy
    from dataclasses import replace

    if not hasattr(subgraph, "builder"):
        return subgraph
    inner = copy(subgraph.builder)
    shared = {
        key
        for key in reduced
        if isinstance(inner.channels.get(key), BinaryOperatorAggregate)
        and key in inner.schemas[inner.input_schema]
    }

    def pairs(update: Any) -> Any:
        if hasattr(update, "model_fields_set"):
            return [(k, v) for k, v in update if v is not None or k in update.model_fields_set]
        if hasattr(update, "__dataclass_fields__"):
            return [(key, getattr(update, key)) for key in update.__dataclass_fields__]
        return update.items() if isinstance(update, dict) else update or ()

    def record(output: Any) -> Any:
        several = isinstance(output, list | tuple) and any(
            isinstance(item, Command | Send) for item in output
        )
        commands, journal = [], []
        for item in output if several else [output]:
            if not isinstance(item, Command):
                item = Command(goto=item) if isinstance(item, Send) else Command(update=item)
            commands.append(item)
            for key, value in pairs(item.update):
                entry = key in shared and not isinstance(value, Overwrite)
                journal.append([key, [value] if entry else None])
        return [*commands, Command(update={"_journal": journal})]

    async def arecord(output: Any) -> Any:
        return record(output)

    def hand_up(given: Any, state: Any) -> Any:
        entries: dict[str, Any] = {}
        for key, entry in state.pop("_journal"):
            before = entries.get(key, [])
            entries[key] = None if entry is None or before is None else before + entry
        writes = []
        for key in filter(state.__contains__, entries):
            if key not in shared or (isinstance(given, dict) and key not in given):
                writes.append((key, state[key]))
            elif entries[key] is None:
                writes.append((key, Overwrite(state[key])))
            else:
                writes += [(key, value) for value in entries[key]]
        return Command(update=writes)

    class Output(TypedDict):
        """Stands for the subgraph's output keys and the journal."""

    journal = {"_journal": BinaryOperatorAggregate(list, operator.add)}
    inner.channels = inner.channels | journal
    inner.schemas = inner.schemas | {Output: inner.schemas[inner.output_schema] | journal}
    inner.output_schema = Output
    inner.nodes = {
        name: replace(node, runnable=node.runnable | RunnableLambda(record, arecord))
        for name, node in inner.nodes.items()
    }
    graph = inner.compile(
        subgraph.checkpointer,
        store=subgraph.store,
        interrupt_before=subgraph.interrupt_before_nodes,
        interrupt_after=subgraph.interrupt_after_nodes,
        name=subgraph.name,
    )

    def run(state: Any, config: Any) -> Any:
        return hand_up(state, graph.invoke(state, config))

    async def arun(state: Any, config: Any) -> Any:
        return hand_up(state, await graph.ainvoke(state, config))

    return RunnableLambda(run, arun, name=subgraph.name)
