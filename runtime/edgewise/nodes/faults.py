"""What can go wrong in a ready-made node."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edgewise.errors import GraphError

PACKAGES = {
    "dotenv": "python-dotenv",
    "jinja2": "jinja2",
    "jsonschema": "jsonschema",
    "openai": "openai",
    "pydantic": "pydantic",
    "ruamel.yaml": "ruamel.yaml",
    "semantic_text_splitter": "semantic-text-splitter",
}


@dataclass(frozen=True, slots=True)
class Fault:
    """One mistake in a `node.yaml`. `code` is the one that `edgewise check` reports."""

    line: int
    message: str
    code: str = "bad-node-file"


class NodeFileError(GraphError):
    """A `node.yaml` cannot be used. The message lists each fault with its file and line."""

    def __init__(self, path: Path, faults: Sequence[Fault]) -> None:
        super().__init__(path, faults)
        self.path = path
        self.faults = sorted(faults, key=lambda fault: fault.line)

    def __str__(self) -> str:
        return "\n".join(f"{self.path}:{fault.line}: {fault.message}" for fault in self.faults)


class PromptError(GraphError):
    """A prompt or a tool is missing, or does not fit the state or arguments that it was given."""


class ModelError(GraphError):
    """No usable answer came from the model."""


class AllFailed(GraphError):
    """Every function given to `first_of` raised. The message lists why."""
