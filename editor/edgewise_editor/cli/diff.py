"""`edgewise diff`: where two runs part, and how their states differ."""

import click

from edgewise.trace.coverage import edge_text
from edgewise.trace.diff import ABSENT, Change, Comparison, compare, shown
from edgewise_editor.cli.options import RUN_HELP, with_format, with_store
from edgewise_editor.cli.printing import counted, crossing_json, plain_text, print_json
from edgewise_editor.runs.history import store_here


@click.command()
@click.argument("a", metavar="RUN", help=RUN_HELP)
@click.argument("b", metavar="RUN", help="The run to compare it with.")
@with_format
@with_store
def diff(a: str, b: str, format: str, store: str | None) -> None:
    """Show where two runs part, and how their final states differ."""
    with store_here(store) as opened:
        ids = opened.run(a).id, opened.run(b).id
        found = compare(opened, *ids)
    if format == "text":
        print(plain_text("\n".join(_lines(ids, found))))
        return
    sides = [side and crossing_json(side) for side in found.parting or ()]
    parting = dict(zip("ab", sides, strict=False)) or None
    changes = list(map(_change, found.changes))
    print_json(
        {"a": ids[0], "b": ids[1], "shared": found.shared, "parting": parting, "changes": changes}
    )


def _change(change: Change) -> dict[str, object]:
    fields = {"path": change.path, "a": change.a, "b": change.b}
    return {name: value for name, value in fields.items() if value is not ABSENT}


def _lines(ids: tuple[str, str], found: Comparison) -> list[str]:
    edges = counted(found.shared, "edge")
    lines = [f"The runs part after {edges}:" if found.parting else f"Both cross the same {edges}."]
    for id, side in zip(ids, found.parting or (), strict=False):
        taken = f"step {side.step}  {edge_text(side.edge)}" if side else "goes no further"
        lines.append(f"  {id}  {taken}")
    lines.append("Their states differ:" if found.changes else "Their states are the same.")
    return lines + [f"  {c.path}: {shown(c.a)} -> {shown(c.b)}" for c in found.changes]
