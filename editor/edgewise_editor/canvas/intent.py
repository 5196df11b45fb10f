"""What a gesture asks for. The canvas changes nothing itself; it hands these to the window."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import count

from edgewise.graph.topology import END, START, Edge, Router
from edgewise_codegen.edits.kinds import (
    AddLabel,
    Connect,
    Disconnect,
    Edit,
    EditRefused,
    Reconnect,
    RemoveNode,
    RemoveRouter,
    RenameLabel,
    RenameNode,
    RenameRouter,
)
from edgewise_codegen.layout.automatic import ROOM_FOR_LABELS
from edgewise_codegen.layout.diagram import measure
from edgewise_codegen.layout.figures import CARD_HEIGHT, NEW_CARD
from edgewise_codegen.layout.file import Layout, Note
from edgewise_codegen.layout.geometry import Point, Rect, union
from edgewise_codegen.layout.placement import (
    ROW_GAP,
    clear_of,
    free_spot,
    inserted,
    lined_up,
    make_room,
    on_grid,
    separated,
)
from edgewise_editor.canvas.scene import Item, Scene, node_of, node_title

PALETTE_MIME = "application/x-edgewise-palette"
ROUTER = ":router"
"""How the keys of the palette's routers begin."""
DROP_SNAP = 28


@dataclass(frozen=True, slots=True)
class Change:
    """One undo step: edits to the module, if any, and the layout that goes with them."""

    title: str
    edits: tuple[Edit, ...]
    layout: Layout


@dataclass(frozen=True, slots=True)
class Drop:
    """Where something new should go.

    `under` is an edge to insert it in, or a node or router for it to follow. `wire_from` is where
    a wire that ended here began. `host` is the node that a new router should hang from.
    """

    position: Point
    under: str | Edge | Router | None = None
    wire_from: str | Router | None = None
    host: str = START


def editable(scene: Scene, *items: Item) -> str:
    """The id of the graph, or `EditRefused` if it or any of `items` must not be changed."""
    if scene.graph is None or scene.read_only:
        raise EditRefused("This graph is shown for reading only.")
    for item in items:
        if not scene.is_own(item):
            raise EditRefused("This belongs to a subgraph. Double-click it to change it there.")
        if reason := scene.lock_on(item):
            raise EditRefused(f"This part is locked: {reason}")
    return scene.graph.id


def fresh_label(router: Router, target: str) -> str:
    base, taken = "done" if target == END else target, {edge.label for edge in router.edges}
    return next(name for n in count(1) if (name := f"{base}_{n}" if n > 1 else base) not in taken)


def connection(scene: Scene, origin: str | Router, target: str) -> tuple[Edit, ...]:
    graph = editable(scene)
    if isinstance(origin, Router):
        return (AddLabel(graph, origin.source, origin.name, fresh_label(origin, target), target),)
    return (Connect(graph, origin, target),)


def reconnection(scene: Scene, edge: Edge, end: str | Router, *, head: bool) -> Change:
    """Move the head of `edge` to a node, or its tail to a node or a router."""
    graph = editable(scene, edge)
    edits: tuple[Edit, ...]
    if isinstance(end, Router):
        label = edge.label or fresh_label(end, edge.target)
        edits = (
            Disconnect.of(graph, edge),
            AddLabel(graph, end.source, end.name, label, edge.target),
        )
    elif head:
        edits = (Reconnect(graph, edge, target=end),)
    elif edge.kind == "route":
        edits = Disconnect.of(graph, edge), Connect(graph, end, edge.target)
    else:
        edits = (Reconnect(graph, edge, source=end),)
    return Change("Reconnect", edits, scene.layout)


def insertion(scene: Scene, name: str, edge: Edge, offset: Point) -> Change:
    """Put a node that has no edges into `edge`, to which it was dragged by `offset`."""
    graph = editable(scene, edge)
    edits = Reconnect(graph, edge, target=name), Connect(graph, name, edge.target)
    layout = _lengthened(scene, edge, name) or movement(scene, "", {name: offset}).layout
    return Change(f"Insert {name}", edits, layout)


def deletion(scene: Scene) -> Change | None:
    """START and END stay. A name that no node has goes with the edges that use it."""
    items = [item for item in scene.selected if item not in (START, END)]
    if not items:
        return None
    graph = editable(scene, *items)
    edits: list[Edit] = []
    for item in items:
        match item:
            case str() if scene.diagram.figures[item].shape == "missing":
                wires = scene.diagram.wiring.touching.get(item, ())
                edits += (Disconnect.of(graph, wire.edge) for wire in wires)
            case str():
                edits.append(RemoveNode(graph, item))
            case Router():
                edits.append(RemoveRouter(graph, item.source, item.name))
            case Edge():
                edits.append(Disconnect.of(graph, item))
    gone, layout = set(items), scene.layout
    return Change(
        "Delete",
        tuple(edits),
        Layout(
            {name: position for name, position in layout.positions.items() if name not in gone},
            tuple(note for note in layout.notes if note not in gone),
            layout.expanded - gone,
        ),
    )


def current_name(item: Item) -> str | None:
    """The text that renaming `item` would change, if it has one."""
    match item:
        case str():
            return None if item in (START, END) else item
        case Router():
            return item.name
        case Edge():
            return item.label
        case Note():
            return item.text


def renaming(scene: Scene, item: Item, name: str) -> tuple[Change, Item]:
    """The change, and what `item` will be after it."""
    graph, layout = editable(scene, item), scene.layout
    edit: Edit
    match item:
        case Note():
            note = replace(item, text=name)
            return Change("Edit note", (), layout.with_notes([note])), note
        case str():
            edit = RenameNode(graph, item, name)
            return Change(f"Rename {item}", (edit,), layout.renamed(item, name)), name
        case Router():
            edit = RenameRouter(graph, item.source, item.name, name)
            return Change(f"Rename {item.name}", (edit,), layout), replace(item, name=name)
        case Edge():
            router = scene.diagram.wiring.wires[item].source.part
            if not isinstance(router, Router) or item.label is None:
                raise EditRefused("Only a router's edge has a label.")
            edit = RenameLabel(graph, item.source, router.name, item.label, name)
            return Change(f"Rename {item.label}", (edit,), layout), replace(item, label=name)


def movement(scene: Scene, title: str, moves: Mapping[Item, Point]) -> Change:
    """Move nodes and notes, each by its own distance."""
    editable(scene)
    positions, notes = {}, []
    for item, (dx, dy) in moves.items():
        if isinstance(item, Note):
            notes.append(replace(item, x=round(item.x + dx), y=round(item.y + dy)))
        elif isinstance(item, str):
            x, y = scene.layout.positions[item]
            positions[item] = round(x + dx), round(y + dy)
    return Change(title, (), scene.layout.moved(positions).with_notes(notes))


def expansion(scene: Scene, names: Iterable[str]) -> Layout:
    """Open or close subgraphs in place. The other nodes give way, and come back."""
    expanded, figures = scene.layout.expanded, scene.diagram.figures
    positions = scene.layout.positions
    for name in names:
        expanded ^= {name}
        before, figures = figures, measure(scene.topology, expanded)
        for node, figure in figures.items():
            if figure.extent() != before[node].extent():
                positions = make_room(positions, node, before[node].extent(), figure.extent())
    positions = separated(figures, positions)
    return Layout(positions, clear_of(figures, positions, scene.layout.notes), expanded)


def drop_at(scene: Scene, point: Point, under: Item | None) -> Drop:
    if under is None or isinstance(under, Note) or not scene.is_own(under):
        under = None
    hosts = [name for name in scene.selected_nodes if name != END]
    if under is not None and under != END:
        host = node_of(under)
    elif len(hosts) == 1:
        host = hosts[0]
    else:
        cards = [boxes[0] for boxes in scene.diagram.boxes.values() if boxes[0].node]
        host = min(cards, key=lambda box: box.rect.distance_to(point)).owner if cards else START
    return Drop(on_grid(point), under, host=host)


def layout_with(scene: Scene, name: str, drop: Drop) -> Layout:
    """The layout with one more card, in the free space nearest to the drop. Nothing else moves."""
    wish, after = drop.position, drop.under
    if isinstance(after, str | Router) and (rect := scene.rect_of(after)):
        whole = union(box.rect for box in scene.diagram.boxes[node_of(after)])
        step = ROW_GAP + CARD_HEIGHT / 2 + (ROOM_FOR_LABELS if isinstance(after, Router) else 0)
        wish = rect.center[0], whole.top - step if after == END else whole.bottom + step
    else:
        near = scene.diagram.index.within(Rect.around(wish, 1200, 1200))
        neighbours = [scene.layout.positions[box.owner] for box in near]
        wish = lined_up(on_grid(wish), neighbours, DROP_SNAP)[0]
    return scene.layout.moved({name: free_spot(NEW_CARD.extent(), wish, scene.obstacles)})


def _lengthened(scene: Scene, edge: Edge, name: str) -> Layout | None:
    diagram = scene.diagram
    wire = diagram.wiring.wires.get(edge)
    if not wire or not (positions := inserted(diagram, wire, name)):
        return None
    notes = clear_of({name: NEW_CARD, **diagram.figures}, positions, scene.layout.notes)
    return Layout(positions, notes, scene.layout.expanded)


def layout_with_copies(scene: Scene, positions: Mapping[str, Point]) -> Layout:
    if not positions:
        return scene.layout
    group = union(NEW_CARD.extent(position) for position in positions.values())
    dx, dy = free_spot(group, (0, 0), scene.obstacles)
    return scene.layout.moved({name: (x + dx, y + dy) for name, (x, y) in positions.items()})


def title_of(item: Item) -> str:
    """How `item` is spoken of, in a tooltip and to a screen reader."""
    match item:
        case str():
            return node_title(item)
        case Router():
            return f"Router {item.name} after {node_title(item.source)}"
        case Edge():
            label = "" if item.label is None else f' on "{item.label}"'
            return f"{node_title(item.source)} → {node_title(item.target)}{label}"
        case Note():
            return f"Note: {item.text}"
