"""What nodes and routers return besides plain updates and labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, Generic, TypeVar

Target = TypeVar("Target", covariant=True)


class Absent(Enum):
    """Marks a missing value where `None` is a value."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


@dataclass(frozen=True, slots=True)
class Send:
    """Runs `node` in the next step as a task of its own, with `arg` as its whole input."""

    node: str
    arg: Any


@dataclass(frozen=True, slots=True)
class Overwrite:
    """A write that replaces a key's value without going through its reducer."""

    value: Any


@dataclass(frozen=True, kw_only=True)
class Command(Generic[Target]):
    """`update` writes, `goto` adds to the node's drawn edges, and `resume` answers a question."""

    PARENT: ClassVar[str] = "__parent__"

    graph: str | None = None
    update: Any = None
    resume: Any = ABSENT
    goto: Send | Sequence[Send | Target] | Target = ()


@dataclass(frozen=True, slots=True)
class Interrupt:
    """A question that a run is waiting on."""

    value: Any
    id: str
    response_schema: Any = None


def as_overwrite(write: Any) -> Any:
    """An `Overwrite` for `{"__overwrite__": value}`, which is how JSON says it; else `write`."""
    is_one = type(write) is dict and len(write) == 1 and "__overwrite__" in write
    return Overwrite(write["__overwrite__"]) if is_one else write
