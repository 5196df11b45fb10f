"""Makes the code pane large enough to write in, and gives the room back."""

from PySide6.QtWidgets import QSplitter

from edgewise_editor.panels.code.pane import CodePane

COLUMNS = 100
SMALLEST_CANVAS = 340


class CodeRoom:
    """`body` holds the sidebar, the canvas and `right`, which holds the inspector and `code`."""

    def __init__(self, code: CodePane, body: QSplitter, right: QSplitter) -> None:
        self._code, self._body, self._right = code, body, right
        self._before: list[tuple[QSplitter, list[int]]] = []

    @property
    def is_large(self) -> bool:
        return bool(self._before)

    def flip(self) -> None:
        if self.is_large:
            self.give_back()
            return
        body, right, editor = self._body, self._right, self._code.editor
        right.show()
        self._before = [(splitter, splitter.sizes()) for splitter in (body, right)]
        left, middle, width = body.sizes()
        lacking = editor.fontMetrics().horizontalAdvance("x" * COLUMNS) - editor.viewport().width()
        gain = max(0, min(lacking + 12, middle - SMALLEST_CANVAS))
        body.setSizes([left, middle - gain, width + gain])
        right.setSizes([1, right.height()])
        editor.setFocus()

    def give_back(self) -> None:
        while self._before:
            splitter, sizes = self._before.pop()
            splitter.setSizes(sizes)
