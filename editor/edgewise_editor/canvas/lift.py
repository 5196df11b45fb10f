"""Many nodes in mid-drag, which are drawn somewhere else while the diagram stays as it is."""

from collections.abc import Collection

from edgewise_codegen.layout.diagram import Diagram
from edgewise_codegen.layout.geometry import Point, Rect
from edgewise_codegen.layout.wiring import Wire


class Lift:
    """Of the `wires` that touch the `boxes`, those `inside` move along; those `across` stretch."""

    def __init__(self, diagram: Diagram, nodes: Collection[str]) -> None:
        self.offset: Point = (0, 0)
        self.boxes = boxes = {box for name in nodes for box in diagram.boxes[name]}
        wires = diagram.wiring.wires.values()
        self.wires = {wire for wire in wires if wire.source in boxes or wire.target in boxes}
        self.inside = {w for w in self.wires if w.source in boxes and w.target in boxes}
        self.across = self.wires - self.inside

    def ends_of(self, wire: Wire) -> tuple[Rect, Rect]:
        """Where the source and the target of a wire that stretches are drawn."""
        if wire.source in self.boxes:
            return wire.source.rect.moved(*self.offset), wire.target.rect
        return wire.source.rect, wire.target.rect.moved(*self.offset)
