"""Breakpoints, which are remembered between launches, and pins, which are not."""

import ast
import json
from dataclasses import astuple
from hashlib import sha256

from PySide6.QtCore import QObject, Signal

from edgewise.graph.topology import Edge
from edgewise.host.protocol import Breakpoint, Controls, Recorded
from edgewise.project import Target
from edgewise_editor.debugger.schemas import BadValue
from edgewise_editor.workspace.preferences import Preferences


class Marks(QObject):
    """Parts are named as in a trace."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._preferences = Preferences(self)
        self._pins: dict[Target, dict[str, Recorded]] = {}

    def breakpoints(self, target: Target) -> dict[str | Edge, str]:
        """The condition of each, which is empty for one that always holds."""
        try:
            stored = json.loads(self._preferences.get(_key(target), "[]"))
            return {at if isinstance(at, str) else Edge(*at): str(when) for at, when in stored}
        except (ValueError, TypeError):
            return {}

    def pins(self, target: Target) -> dict[str, Recorded]:
        return self._pins.setdefault(target, {})

    def controls(self, target: Target) -> Controls:
        breakpoints = tuple(Breakpoint(*item) for item in self.breakpoints(target).items())
        return Controls(breakpoints, dict(self.pins(target)))

    def set_breakpoint(self, target: Target, at: str | Edge, condition: str | None) -> None:
        """A condition of `None` removes it."""
        if condition:
            try:
                ast.parse(condition, mode="eval")
            except (SyntaxError, ValueError) as error:
                raise BadValue(f"That is not a Python expression: {error.args[0]}.") from error
        every = {**self.breakpoints(target), at: condition}
        kept = [
            (at if isinstance(at, str) else astuple(at), when)
            for at, when in every.items()
            if when is not None
        ]
        self._preferences.setValue(_key(target), json.dumps(kept))
        self.changed.emit()

    def set_pin(self, target: Target, node: str, output: Recorded | None) -> None:
        if output:
            self.pins(target)[node] = output
        else:
            self.pins(target).pop(node, None)
        self.changed.emit()

    def forget_run(self, run: str) -> None:
        """A pin goes with the run that its output is stored in."""
        for target, pins in self._pins.items():
            self._pins[target] = {node: pin for node, pin in pins.items() if pin.run != run}
        self.changed.emit()

    def clear(self, target: Target) -> None:
        self._preferences.remove(_key(target))
        self.pins(target).clear()
        self.changed.emit()


def _key(target: Target) -> str:
    return f"breakpoints/{sha256(f'{target.path}:{target.name}'.encode()).hexdigest()[:20]}"
