"""What a `node.yaml` may say. Runs, `edgewise check` and the form all validate it here."""

import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from jinja2 import TemplateSyntaxError
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from edgewise.errors import did_you_mean
from edgewise.nodes.answers import AnswerSchema, schema_faults
from edgewise.nodes.faults import Fault, NodeFileError, PromptError
from edgewise.nodes.fields import Fields, Trail, read_fields
from edgewise.nodes.location import read_node_text
from edgewise.nodes.template import Template

FLOW_FIELDS = frozenset(
    [
        "after",
        "before",
        "branch",
        "branches",
        "condition",
        "conditional_edges",
        "conditions",
        "depends_on",
        "edge",
        "edges",
        "else",
        "entry",
        "entry_point",
        "fallback",
        "flow",
        "for_each",
        "goto",
        "graph",
        "if",
        "loop",
        "next",
        "next_node",
        "nodes",
        "on_error",
        "on_failure",
        "on_success",
        "parallel",
        "route",
        "router",
        "routes",
        "steps",
        "then",
        "transitions",
        "when",
        "while",
    ]
)

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Strategy = Literal["by_paragraph", "by_section", "by_length"]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Match(_Section):
    """When `match_router` picks the node. Of several that match, the highest priority wins."""

    keywords: tuple[Word, ...] = ()
    url_patterns: tuple[Word, ...] = ()
    priority: int = Field(default=50, ge=0, le=100)


class Chunking(_Section):
    """How an `input` longer than `max_chars` is cut."""

    enabled: bool = True
    strategy: Strategy = "by_paragraph"
    max_chars: int = Field(default=6000, ge=1, le=100_000_000)
    overlap_chars: int | None = Field(default=None, ge=0)

    @property
    def overlap(self) -> int:
        """Unless it is set, 200 characters, or less where chunks are small."""
        return min(200, self.max_chars // 5) if self.overlap_chars is None else self.overlap_chars


class Prompt(_Section):
    system: str = ""
    user: str = Field(min_length=1)


class Spec(_Section):
    """The fields of a `node.yaml`."""

    name: Word
    domain: Word | None = None
    version: Word = "1"
    description: str = ""
    match: Match = Match()
    chunking: Chunking = Chunking()
    prompt: Prompt
    output_schema: dict[str, Any] | None = None
    input: Word | None = None
    output: Word | None = None
    model: Word | None = None


_SECTIONS: dict[Trail, type[BaseModel]] = {
    (): Spec,
    ("match",): Match,
    ("chunking",): Chunking,
    ("prompt",): Prompt,
}


@dataclass(frozen=True, slots=True)
class NodeFile:
    """A valid `node.yaml`, with its templates, by role, and its schema ready for use."""

    path: Path
    spec: Spec
    fields: Fields
    templates: Mapping[str, Template]
    schema: AnswerSchema | None

    @property
    def output(self) -> str:
        return self.spec.output or self.spec.name

    @property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(template.variables for template in self.templates.values()))

    @property
    def needed(self) -> frozenset[str]:
        """The variables that the state must have."""
        return self.variables.difference(*(t.optional for t in self.templates.values()))

    def messages(self, values: Mapping[str, Any]) -> list[dict[str, Any]]:
        """The prompt over a state's values, as chat messages."""
        return [{"role": role, "content": self._render(role, values)} for role in self.templates]

    def _render(self, role: str, values: Mapping[str, Any]) -> str:
        try:
            return self.templates[role].render(values)
        except Exception as error:  # A template is a program: it can raise anything.
            frames = traceback.extract_tb(error.__traceback__)
            inner = [frame.lineno for frame in frames if frame.filename == "<template>"]
            line = _template_line(self.fields, role, inner[-1] if inner else None)
            raise PromptError(
                f"{self.path}:{line}: The {role} prompt cannot be filled in: {error}"
            ) from None


def load_node(path: Path) -> NodeFile:
    """The file as it is now. Raises `NodeFileError` with all its faults."""
    return parse_node(path, read_node_text(path))


def node_faults(path: Path, text: str | None = None) -> list[Fault]:
    """What is wrong with the file, or with `text` as its unsaved contents."""
    try:
        parse_node(path, read_node_text(path) if text is None else text)
    except NodeFileError as error:
        return error.faults
    return []


@lru_cache(maxsize=1024)
def parse_node(path: Path, text: str) -> NodeFile:
    """Validate `text` as the contents of `path`."""
    fields = read_fields(path, text)
    folder = path.absolute().parent.name
    values = {"name": folder} | fields.values
    if isinstance(values.get("prompt"), str):
        values["prompt"] = {"user": values["prompt"]}
    # An empty `next:` is as much a misunderstanding as a filled one.
    written = (trail[0] for trail in fields.lines if len(trail) == 1)
    values |= {str(key): None for key in written if key not in Spec.model_fields}
    try:
        spec = Spec.model_validate(values)
    except ValidationError as error:
        faults = [_field_fault(detail, fields) for detail in error.errors()]
        raise NodeFileError(path, faults) from None

    faults = []
    templates = {}
    for role, source in (("system", spec.prompt.system), ("user", spec.prompt.user)):
        try:
            if source:
                templates[role] = Template(source)
        except TemplateSyntaxError as error:
            line = _template_line(fields, role, error.lineno)
            faults.append(Fault(line, f"The {role} prompt is not valid Jinja2: {error.message}"))
        except (RecursionError, SyntaxError, ValueError):
            line = _template_line(fields, role, None)
            faults.append(Fault(line, f"The {role} prompt is too deep or large to compile."))
    used = None if faults else {name for t in templates.values() for name in t.variables}
    faults += (Fault(fields.line(at), message) for at, message in _misfits(spec, folder, used))
    if faults:
        raise NodeFileError(path, faults)
    schema = None if spec.output_schema is None else AnswerSchema(spec.output_schema)
    return NodeFile(path, spec, fields, templates, schema)


def _misfits(spec: Spec, folder: str, used: set[str] | None) -> Iterator[tuple[Trail, str]]:
    if spec.name != folder:
        yield ("name",), f'The name is "{spec.name}" but the folder is "{folder}". Make them equal.'
    if spec.chunking.overlap >= spec.chunking.max_chars:
        yield ("chunking", "overlap_chars"), "overlap_chars must be less than max_chars."
    if spec.input and used is not None and spec.input not in used:
        yield ("input",), f"The prompt never uses its input. Add {{{{ {spec.input} }}}} to it."
    if spec.output_schema is not None:
        for trail, message in schema_faults(spec.output_schema):
            yield ("output_schema", *trail), f"output_schema is not valid JSON Schema: {message}."


def _template_line(fields: Fields, role: str, inner_line: int | None) -> int:
    start = fields.text_lines.get(("prompt", role)) or fields.text_lines.get(("prompt",), 1)
    following = (line - 1 for line in fields.lines.values() if line > start)
    return min([start + (inner_line or 1) - 1, *following])


def _field_fault(detail: ErrorDetails, fields: Fields) -> Fault:
    trail = detail["loc"]
    line, name = fields.line(trail), ".".join(part for part in trail if isinstance(part, str))
    match detail["type"]:
        case "extra_forbidden":
            return _unknown_field(trail, fields)
        case "missing":
            return Fault(line, f'"{name}" is missing.')
        case "tuple_type":
            return Fault(line, f'"{name}" must be a list, such as [one, two].')
        case "model_type" | "dict_type":
            return Fault(line, f'"{name}" must hold fields, each on an indented line.')
        case "string_type":
            return Fault(line, f'"{name}" must be text. Put quotes round it.')
        case "string_too_short":
            return Fault(line, f'"{name}" cannot be empty.')
    return Fault(line, f'"{name}" {detail["msg"].removeprefix("Input ")}.')


def _unknown_field(trail: Trail, fields: Fields) -> Fault:
    line, key = fields.line(trail), str(trail[-1])
    domain = fields.values.get("domain")
    module = f"graphs/{domain}.py" if isinstance(domain, str) else "the graph's Python file"
    if key.lower() in FLOW_FIELDS:
        message = f'"{key}" is control flow, which node.yaml does not hold. Put it in {module}.'
        return Fault(line, message, "flow-in-yaml")
    if key == "actions":
        message = (
            f"Acting on an answer is a step of the graph. Make each action a node in {module}."
        )
        return Fault(line, message, "flow-in-yaml")
    known = _SECTIONS[trail[:-1]].model_fields
    hint = did_you_mean(key, known) or f" The fields here are: {', '.join(known)}."
    return Fault(line, f'There is no field "{key}".{hint}')
