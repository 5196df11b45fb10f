"""Combine our unsaved moves and notes with a layout file that changed on disk."""

from collections.abc import Mapping

from edgewise_codegen.layout.file import Layout

Layouts = Mapping[str, Layout]


def merge_layouts(base: Layouts, ours: Layouts, theirs: Layouts) -> dict[str, Layout]:
    """Both sides' changes to `base`. Where both moved a node, it stays where we see it."""
    empty = Layout()
    return {
        **theirs,
        **{
            graph: _merge(base.get(graph, empty), layout, theirs.get(graph, empty))
            for graph, layout in ours.items()
            if layout != base.get(graph)
        },
    }


def _merge(base: Layout, ours: Layout, theirs: Layout) -> Layout:
    moved = {name: at for name, at in ours.positions.items() if at != base.positions.get(name)}
    kept = [note for note in theirs.notes if note in ours.notes or note not in base.notes]
    added = [note for note in ours.notes if note not in base.notes and note not in kept]
    return Layout(
        positions={**theirs.positions, **moved},
        notes=(*kept, *added),
        expanded=theirs.expanded if ours.expanded == base.expanded else ours.expanded,
    )
