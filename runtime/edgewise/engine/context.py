"""What a running node can reach: its task, a person, the stream and the trace."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from edgewise.errors import InvalidGraphError

ContextT = TypeVar("ContextT")
StreamWriter = Callable[[Any], None]
RunnableConfig = dict[str, Any]


class TaskHandle(Protocol):
    """A running task, on either engine."""

    @property
    def id(self) -> str: ...

    @property
    def node(self) -> str: ...

    def note(self, kind: str, data: Any) -> None: ...


CURRENT_TASK: ContextVar[TaskHandle | None] = ContextVar("edgewise_task", default=None)


@dataclass(frozen=True)
class Runtime(Generic[ContextT]):
    """What a node gets as `runtime`: the run's `context`, the graph's `store` and the writer."""

    context: ContextT
    store: Any
    stream_writer: StreamWriter


def current_task() -> TaskHandle | None:
    return CURRENT_TASK.get()


def note(kind: str, data: Any) -> None:
    """Adds to the trace of the running task. Outside a stored run it does nothing."""
    if task := CURRENT_TASK.get():
        task.note(kind, data)


def _own_task(caller: str) -> Any:
    task = CURRENT_TASK.get()
    if not hasattr(task, "ask"):
        raise InvalidGraphError(f"{caller}() works only in a node of a running Edgewise graph.")
    return task


def interrupt(value: Any, *, response_schema: Any = None) -> Any:
    """Pauses the run to ask `value`. On resume the node starts again, and this gives the answer.

    `response_schema` is a JSON Schema that describes the answer, or a type that pydantic checks.
    """
    return _own_task("interrupt").ask(value, response_schema)


def get_stream_writer() -> StreamWriter:
    """A function that sends a value to the `custom` stream."""
    writer: StreamWriter = _own_task("get_stream_writer").writer
    return writer


def get_config() -> RunnableConfig:
    config: RunnableConfig = _own_task("get_config").config
    return config


def get_runtime(context_schema: type[ContextT] | None = None) -> Runtime[ContextT]:
    """The running node's `runtime`. The schema only tells a type checker what its context is."""
    runtime: Runtime[ContextT] = _own_task("get_runtime").runtime
    return runtime
