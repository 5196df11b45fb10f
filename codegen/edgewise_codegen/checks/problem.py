"""A finding of a check, and how to put it right."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from edgewise_codegen.edits.kinds import Edit
from edgewise_codegen.edits.shape import shown
from edgewise_codegen.model import Graph, Part, Place

Severity = Literal["error", "warning"]

_WARNINGS = (
    "unreachable-node",
    "runs-twice",
    "goto-and-edge",
    "static-goto",
    "stale-annotation",
    "wrong-type",
)


@dataclass(frozen=True, slots=True)
class Fix:
    """`edits` are applied in order, as one undo step."""

    title: str
    edits: tuple[Edit, ...]


@dataclass(frozen=True, slots=True)
class Problem:
    """`graph` is the id of the graph that it is in, and `part` what to mark there."""

    code: str
    severity: Severity
    path: Path
    line: int
    message: str
    graph: str | None = None
    part: Part | None = None
    fix: Fix | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            "path": str(self.path),
            "line": self.line,
            "message": self.message,
            "graph": self.graph,
            "fix": self.fix.title if self.fix else None,
        }


def found(
    code: str,
    graph: Graph,
    part: Part,
    message: str,
    fix: Fix | None = None,
    place: Place | None = None,
) -> Problem:
    """A problem at `place`, or else where the part is wired. A locked part gets no fix."""
    place = place or graph.wiring.get(part) or Place(graph.path, graph.line, graph.line)
    severity: Severity = "warning" if code in _WARNINGS else "error"
    fix = None if part in graph.locked else fix
    return Problem(code, severity, place.path, place.line, message, graph.id, part, fix)


def quoted(*names: str) -> str:
    """Names for a sentence: `"a", "b" and END`."""
    listed = [shown(name) for name in names[:5]]
    if len(names) > 5:
        listed.append(f"{len(names) - 5} more")
    return " and ".join(filter(None, [", ".join(listed[:-1]), listed[-1]]))
