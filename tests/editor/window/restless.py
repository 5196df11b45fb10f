"""A user who makes gestures at random, including ones that the window has to refuse."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit

from edgewise import END, START
from tests.editor.window.user import LEFT, PLAIN, User

SHIFT = Qt.KeyboardModifier.ShiftModifier
CROWDED = 20
WORDS = ("draft", "send", "a", "b", "two words", "class", "x::y", 'q"', "3", "END", "int", "")
ENTRIES = (
    *("Function", "Router", "Ask a person", "Map over a list", "First of", "Subgraph", "Note"),
    *("Prompt", "Pick a prompt"),
)
KEYS = (
    *("Up", "Down", "Left", "Right", "Shift+Left", "Shift+Down", "]", "[", "F", "0", "+", "-"),
    *("E", "C", "R", "N", "Return", "Esc", "Ctrl+A", "Ctrl+L", "Ctrl+.", "Ctrl+Shift+G"),
)
COMMANDS = ("align left", "align top", "space evenly", "turn into", "open the subgraph")


class RestlessUser(User):
    def __init__(self, window, qtbot, random):
        super().__init__(window, qtbot)
        self.random = random

    def act(self):
        """Make one gesture, leave whatever field it opened, and give its name."""
        weights = {
            self.add: 4,
            self.add_by_wire: 2,
            self.connect: 4,
            self.reconnect: 3,
            self.move: 2,
            self.give_name: 3,
            self.delete: 12 if len(self.nodes) > CROWDED else 3,
            self.copy: 2,
            self.extract: 1,
            self.use_inspector: 4,
            self.use_keys: 3,
            self.use_command: 1,
            self.type_code: 2,
            self.interrupt_a_drag: 2,
            self.scroll: 1,
            self.leave_subgraph: 2 if self.bench.trail else 0,
            self.undo: 4,
            self.redo: 2,
        }
        (gesture,) = self.random.choices(list(weights), list(weights.values()))
        self.canvas.setFocus()
        gesture()
        self.press("Esc")
        if self.bench.file.path.name == "node.yaml":
            self.press("Ctrl+W")
        self.canvas.setFocus()
        self.bench.typing.settle()
        self.settle()
        return gesture.__name__

    def add(self):
        self.drop(self.random.choice(ENTRIES), self._near(self._part()))

    def add_by_wire(self):
        self.drag(self._port(), self._anywhere())
        if self.window.finder.box.isVisible():
            self.type(self.random.choice(ENTRIES) + "\n")

    def connect(self):
        self.drag(self._port(), self.canvas.point_of(self._node()))

    def reconnect(self):
        edges = self.bench.shown.topology.edges
        if edges and (found := self.canvas.scene.locate(edge := self.random.choice(edges))):
            self._click_on(edge)
            end = self.canvas.camera.to_widget(found[0].route.points[self.random.choice((0, -1))])
            self.drag(end.toPoint(), self.canvas.point_of(self._node()))

    def move(self):
        self.drag(self._near(self._node()), self._anywhere())

    def give_name(self):
        self._click_on(self._part())
        self.press("F2")
        if not self.canvas.hasFocus():
            self._enter_a_word()

    def delete(self):
        self._select_some()
        self.press("Del")

    def copy(self):
        self._select_some()
        self.press(*self.random.choice((["Ctrl+D"], ["Ctrl+C", "Ctrl+V"], ["Ctrl+X", "Ctrl+V"])))

    def extract(self):
        self._select_some()
        self.press("Ctrl+G")

    def use_inspector(self):
        keys = self.window.state.list
        if keys.count() and self.random.random() < 0.3:
            self.click_row(keys, keys.item(self.random.randrange(keys.count())))
        else:
            self._click_on(self._part())
        kinds = (QLineEdit, QComboBox, QAbstractButton)
        found = [w for kind in kinds for w in self.window.inspector.findChildren(kind)]
        if controls := [control for control in found if control.isVisible()]:
            control = self.random.choice(controls)
            control.setFocus()
            if isinstance(control, QLineEdit):
                self._enter_a_word()
            else:
                self.press("Down" if isinstance(control, QComboBox) else "Space")

    def use_keys(self):
        self._click_on(self._part())
        for keys in self.random.choices(KEYS, k=4):
            self.press(keys)

    def use_command(self):
        self._select_some()
        self.command(self.random.choice(COMMANDS))

    def type_code(self):
        """Type at the end of a line, and take it back if the code no longer holds a graph."""
        editor = self.window.code.editor
        editor.setFocus()
        editor.put_cursor(self.random.randint(1, editor.blockCount()))
        self.press("End")
        self.type(self.random.choice(("  # why", " (", "x", "\n")))
        self.press("Esc")
        if self.random.random() < 0.5:
            self.press("Ctrl+Z")
        self.bench.typing.settle()
        while self.bench.file.error or not self.bench.shown:
            self.press("Ctrl+Z")

    def interrupt_a_drag(self):
        start = self.random.choice((self._port(), self._near(self._part())))
        QTest.mousePress(self.canvas, LEFT, pos=start)
        QTest.mouseMove(self.canvas, self._anywhere())
        self.press(self.random.choice(("Esc", "Ctrl+Z", "Del", "F2", "Ctrl+D", "Shift+Left")))
        QTest.mouseRelease(self.canvas, LEFT, pos=self._anywhere())

    def scroll(self):
        at, turn = QPointF(self._anywhere()), QPoint(0, 120 * self.random.randint(-4, 4))
        buttons, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
        wheel = QWheelEvent(at, at, QPoint(), turn, buttons, PLAIN, phase, False)
        QApplication.sendEvent(self.canvas, wheel)

    def leave_subgraph(self):
        self.click(f"Show {self.bench.graph.id}")

    def undo(self):
        self.press(*["Ctrl+Z"] * self.random.randint(1, 3))

    def redo(self):
        self.press("Ctrl+Z", *["Ctrl+Y"] * self.random.randint(1, 3))

    def _node(self):
        return self.random.choice([START, END, *self.nodes])

    def _part(self):
        topology = self.bench.shown.topology
        parts = [START, END, *self.nodes * 2, *topology.routers, *topology.edges]
        parts += self.canvas.arrangement.notes
        return self.random.choice(list(self.canvas.scene.present(parts)))

    def _port(self):
        parts = [START, *self.nodes, *self.bench.shown.topology.routers]
        part = self.random.choice(list(self.canvas.scene.present(parts)))
        self.canvas.reveal(part)
        return self.canvas.port_of(part)

    def _near(self, part):
        self.canvas.reveal(part)
        return self.canvas.point_of(part)

    def _anywhere(self):
        pick = self.random.randrange
        return QPoint(pick(20, self.canvas.width() - 20), pick(20, self.canvas.height() - 20))

    def _click_on(self, part, modifier=PLAIN):
        self.canvas.reveal(part)
        self.select(part, modifier)

    def _select_some(self):
        self._click_on(self._part())
        for _ in range(self.random.randrange(3)):
            self._click_on(self._part(), SHIFT)

    def _enter_a_word(self):
        self.press("Ctrl+A", "Backspace")
        self.type(self.random.choice(WORDS) + "\n")
