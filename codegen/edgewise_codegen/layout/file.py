"""`<module>.layout.json`: where the nodes of a module's graphs are, and the notes beside them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgewise.errors import GraphError
from edgewise.graph.topology import SEPARATOR
from edgewise_codegen.files import read_bytes, write_atomically
from edgewise_codegen.layout.geometry import Point, Rect

if TYPE_CHECKING:
    from pydantic_core import SchemaValidator

VERSION = 1
FARTHEST = 10_000_000


class LayoutError(GraphError):
    """A text that is not a layout."""


@dataclass(frozen=True, slots=True)
class Note:
    """A sticky note. `x` and `y` are its top left corner."""

    id: str
    x: float
    y: float
    width: float = 200
    height: float = 112
    text: str = ""

    @property
    def rect(self) -> Rect:
        return Rect(self.x, self.y, self.x + self.width, self.y + self.height)


@dataclass(frozen=True, slots=True)
class Layout:
    """One graph's layout. A position is the middle of a card; `expanded` names open subgraphs."""

    positions: Mapping[str, Point] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    expanded: frozenset[str] = frozenset()

    def renamed(self, old: str, new: str) -> "Layout":
        def rename(name: str) -> str:
            first, separator, rest = name.partition(SEPARATOR)
            return new + separator + rest if first == old else name

        positions = {rename(n): p for n, p in self.positions.items() if n != new or old == new}
        return Layout(positions, self.notes, frozenset(map(rename, self.expanded)))

    def moved(self, positions: Mapping[str, Point]) -> "Layout":
        return replace(self, positions={**self.positions, **positions})

    def with_notes(self, notes: Iterable[Note]) -> "Layout":
        """Add these notes, each in place of the one with its id."""
        return replace(self, notes=tuple({n.id: n for n in (*self.notes, *notes)}.values()))


def layout_path(module: Path) -> Path:
    return module.with_suffix(".layout.json")


def load_layouts(module: Path) -> tuple[dict[str, Layout], str | None]:
    """The layout of each graph by its id. A damaged file is moved aside, with a warning."""
    path = layout_path(module)
    try:
        return read_layouts(module), None
    except LayoutError as error:
        names = (f"{path.name}.damaged{n if n > 1 else ''}" for n in count(1))
        aside = next(p for p in map(path.with_name, names) if not p.exists())
        try:
            path.rename(aside)
        except OSError as failure:
            return {}, f"{error} It could not be moved aside: {failure.strerror}."
        return {}, f"{error} It was kept as {aside.name}, and the graph was laid out anew."
    except GraphError as error:
        return {}, str(error)


def read_layouts(module: Path) -> dict[str, Layout]:
    """Like `load_layouts`, but a damaged file raises `LayoutError` and stays where it is."""
    path = layout_path(module)
    data = read_bytes(path)
    return {} if data is None else layouts_from_text(data, path.name)


def save_layouts(module: Path, layouts: Mapping[str, Layout]) -> None:
    write_atomically(
        layout_path(module), layouts_to_text(layouts).encode(errors="backslashreplace")
    )


def layouts_to_text(layouts: Mapping[str, Layout]) -> str:
    """Sorted JSON with one node or note a line, so that git can merge two people's moves."""

    def dump(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    def block(brackets: str, lines: Iterable[str], depth: int) -> str:
        body = ",\n".join("  " * (depth + 1) + line for line in lines)
        return f"{brackets[0]}\n{body}\n{'  ' * depth}{brackets[1]}" if body else brackets

    def note(fields: dict[str, Any]) -> str:
        return dump({key: v if isinstance(v, str) else round(v) for key, v in fields.items()})

    def graph(layout: Layout) -> str:
        positions = sorted(layout.positions.items())
        nodes = (f"{dump(name)}: [{round(x)}, {round(y)}]" for name, (x, y) in positions)
        parts = [
            f'"expanded": {block("[]", map(dump, sorted(layout.expanded)), 3)}',
            f'"nodes": {block("{}", nodes, 3)}',
            f'"notes": {block("[]", (note(asdict(each)) for each in layout.notes), 3)}',
        ]
        return block("{}", parts, 2)

    graphs = (f"{dump(name)}: {graph(layouts[name])}" for name in sorted(layouts))
    return block("{}", [f'"version": {VERSION}', f'"graphs": {block("{}", graphs, 1)}'], 0) + "\n"


def layouts_from_text(text: str | bytes, name: str = "The layout") -> dict[str, Layout]:
    from pydantic_core import ValidationError

    try:
        data = _validator().validate_python(json.loads(text))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top level"
        raise LayoutError(f"{name} cannot be read: at {place}: {first['msg']}.") from None
    except (ValueError, RecursionError) as error:
        raise LayoutError(f"{name} cannot be read: {error}.") from None
    return {
        graph: Layout(
            {node: (round(x), round(y)) for node, (x, y) in fields["nodes"].items()},
            tuple(Note(**note) for note in fields.get("notes", ())),
            frozenset(fields.get("expanded", ())),
        )
        for graph, fields in data["graphs"].items()
    }


@cache
def _validator() -> "SchemaValidator":
    """Built on pydantic's core, as importing pydantic itself would slow every launch."""
    from pydantic_core import SchemaValidator
    from pydantic_core import core_schema as schema

    def record(optional: Iterable[str] = (), **fields: Any) -> Any:
        return schema.typed_dict_schema(
            {k: schema.typed_dict_field(v, required=k not in optional) for k, v in fields.items()}
        )

    text = schema.str_schema()
    place = schema.float_schema(ge=-FARTHEST, le=FARTHEST, allow_inf_nan=False)
    size = schema.float_schema(gt=0, le=FARTHEST, allow_inf_nan=False)
    graph = record(
        ("notes", "expanded"),
        nodes=schema.dict_schema(text, schema.tuple_schema([place, place])),
        notes=schema.list_schema(
            record(id=text, x=place, y=place, width=size, height=size, text=text)
        ),
        expanded=schema.list_schema(text),
    )
    version = schema.int_schema(ge=1, le=VERSION)
    return SchemaValidator(record(version=version, graphs=schema.dict_schema(text, graph)))
