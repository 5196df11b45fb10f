"""What the editor and its child say to each other: one JSON object a line, in each direction."""

import json
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from edgewise.graph.topology import Edge, Topology

# The kind of note that a task has if a pin stood in for its node.
PINNED_NOTE = "pinned"


@dataclass(frozen=True, slots=True)
class Breakpoint:
    """Holds a run once an edge is crossed, or before the node of that id runs.

    `condition` is a Python expression over the state's keys, and over `state` itself.
    """

    at: Edge | str
    condition: str = ""


@dataclass(frozen=True, slots=True)
class Recorded:
    """What a task of a stored run returned, with its exact types and its `goto`."""

    run: str
    task: str


@dataclass(frozen=True, slots=True)
class Controls:
    """How a run is watched. Breakpoints act at once, pins from the next request on.

    `pins` gives, by node id, the update or the `Recorded` output that stands in for a node.
    """

    breakpoints: tuple[Breakpoint, ...] = ()
    pins: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Load:
    """The first message. `folders` go on the import path; `python` is set if the user named one.

    Runs go to `store` in place of the project's own, and with `temporal` to that server's workers.
    """

    module: str
    name: str | None
    root: str
    folders: tuple[str, ...] = ()
    python: str | None = None
    store: str | None = None
    temporal: str | None = None


# Requests. Each is answered by one `Finished`, and the child then takes the next.


@dataclass(frozen=True, slots=True)
class Start:
    """A new run. With `thread`, it starts from that thread's state. `hold` stops at step 0."""

    input: Any
    thread: str | None = None
    context: dict[str, Any] | None = None
    recursion_limit: int | None = None
    hold: bool = False
    configurable: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Resume:
    """Go on with a stored run. `answers` are by question id; `edits` replace state values first."""

    run: str
    answers: dict[str, Any] = field(default_factory=dict)
    edits: dict[str, Any] = field(default_factory=dict)
    hold: bool = False


@dataclass(frozen=True, slots=True)
class Fork:
    """A new run that goes on from the end of a step of `run`, in the graph at `path`.

    A step that was edited has several states: `edition` 0 is its own, and -1 that of the last edit.
    """

    run: str
    step: int
    edits: dict[str, Any] = field(default_factory=dict)
    hold: bool = False
    path: str = ""
    edition: int = -1


@dataclass(frozen=True, slots=True)
class RunNode:
    """Call a node on the input that it had in `run`: as `task`, at `step`, or else last.

    Nothing is stored.
    """

    run: str
    node: str
    step: int | None = None
    task: str | None = None


@dataclass(frozen=True, slots=True)
class Work:
    """Be a Temporal worker from now on, with at most so many `tasks` side by side."""

    name: str
    tasks: int


# Orders, which act on the request under way.


@dataclass(frozen=True, slots=True)
class Pause:
    """Hold at the end of the current step."""


@dataclass(frozen=True, slots=True)
class Proceed:
    """Leave a hold, for one step or until the next breakpoint."""

    one_step: bool = False


@dataclass(frozen=True, slots=True)
class EditState:
    """Replace values in the state of the graph that is held. Answered by `Held` again."""

    values: dict[str, Any]


Request = Start | Resume | Fork | RunNode | Work
Order = Pause | Proceed | EditState | Controls


# Events.


@dataclass(frozen=True, slots=True)
class Loaded:
    """The graph as it was really built. The schemas are JSON Schema; `files` are the project's."""

    name: str
    engine: Literal["edgewise", "langgraph"]
    topology: Topology
    input_schema: dict[str, Any]
    context_schema: dict[str, Any] | None
    files: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Started:
    run: str
    thread: str


@dataclass(frozen=True, slots=True)
class Advanced:
    """The store has more to read. `edges` were crossed since the last such event."""

    edges: tuple[Edge, ...] = ()


@dataclass(frozen=True, slots=True)
class Printed:
    """Text that user code wrote. `kind` is print, stderr, log or token, or notice for our own."""

    node: str | None
    kind: str
    text: str

    @classmethod
    def of(cls, node: str | None, kind: str, note: dict[str, str]) -> "Printed":
        """From the data of a `print` or a `log` note."""
        if kind == "log":
            return cls(node, kind, f"{note['level']} {note['logger']}: {note['text']}\n")
        return cls(node, "print" if note["stream"] == "stdout" else "stderr", note["text"])


@dataclass(frozen=True, slots=True)
class Held:
    """The run waits after `step` of the graph at `scope`, which is empty for the outermost one.

    `problem` says why a condition could not be judged, or why an edit was refused.
    """

    scope: str
    step: int
    next: tuple[str, ...]
    breakpoint: Breakpoint | None = None
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    node: str
    value: Any
    schema: Any = None


@dataclass(frozen=True, slots=True)
class Failure:
    """`traceback` shows the user's frames only; `install` is a command that would mend it.

    `kind` is the name of the error's class, if that is one of Edgewise's.
    """

    message: str
    node: str | None = None
    path: str | None = None
    line: int | None = None
    traceback: str = ""
    install: str | None = None
    kind: str | None = None


@dataclass(frozen=True, slots=True)
class Finished:
    """The end of a request. `result` is the state, or a lone node's update, as plain JSON."""

    status: Literal["done", "paused", "failed", "stopped"]
    run: str | None = None
    result: Any = None
    questions: tuple[Question, ...] = ()
    failure: Failure | None = None


Event = Loaded | Started | Advanced | Printed | Held | Finished
Message = Load | Request | Order | Event

_PARTS = (Breakpoint, Recorded, Edge, Question, Failure)
_TYPES = {kind.__name__: kind for kind in (*Message.__args__, *_PARTS)}


def dumps(message: Message) -> bytes:
    return json.dumps(_pack(message), separators=(",", ":")).encode() + b"\n"


def loads(line: bytes) -> Any:
    return _unpack(json.loads(line))


def _pack(value: Any) -> list[Any]:
    """Every field gets a tag, so that a user's value is never taken for a message."""
    if isinstance(value, Topology):
        return ["Topology", value.to_json()]
    if is_dataclass(value):
        return [type(value).__name__, [_pack(getattr(value, f.name)) for f in fields(value)]]
    if isinstance(value, tuple):
        return ["tuple", [_pack(item) for item in value]]
    if isinstance(value, dict) and any(isinstance(item, Recorded) for item in value.values()):
        return ["dict", {key: _pack(item) for key, item in value.items()}]
    return ["", value]


def _unpack(packed: list[Any]) -> Any:
    match packed:
        case ["", value]:
            return value
        case ["Topology", data]:
            return Topology.from_json(data)
        case ["dict", items]:
            return {key: _unpack(item) for key, item in items.items()}
        case ["tuple", items]:
            return tuple(map(_unpack, items))
    name, items = packed
    return _TYPES[name](*map(_unpack, items))
