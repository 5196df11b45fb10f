"""A sample text, and what the node would make of it."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QTimer
from PySide6.QtGui import QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from edgewise.nodes.spec import NodeFile
from edgewise_editor.panels.widgets import TabPanel, column, label
from edgewise_editor.prompts.previews import Passage, chunks_preview, match_preview, prompt_preview
from edgewise_editor.theme import font, theme

_PREVIEWS: dict[str, Callable[[NodeFile, str], list[Passage]]] = {
    "Prompt": prompt_preview,
    "Chunks": chunks_preview,
    "Match": match_preview,
}


class PreviewPane(QWidget):
    """A template is filled in only once there is a sample, so opening a file evaluates nothing."""

    def __init__(self) -> None:
        super().__init__()
        self._node: NodeFile | None = None
        self.sample = QPlainTextEdit(tabChangesFocus=True)
        self.sample.setAccessibleName("Sample text")
        self.sample.setPlaceholderText("Type or paste a text, or a state as a JSON object")
        self.tabs = TabPanel("Previews")
        self.tabs.setUsesScrollButtons(False)
        self.views = {title: QTextEdit(readOnly=True) for title in _PREVIEWS}
        for title, view in self.views.items():
            view.setAccessibleName(f"{title} preview")
            view.setProperty("role", "flat")
            view.document().setDocumentMargin(12)
            self.tabs.add(view, title)
        layout = column(label("SAMPLE TEXT", "heading"), on=self, spacing=8)
        layout.setContentsMargins(16, 16, 16, 16)
        layout.addWidget(self.sample, 1)
        layout.addWidget(self.tabs, 3)

        self._pause = QTimer(self, singleShot=True, interval=120)
        self._pause.timeout.connect(self._refresh)
        self.sample.textChanged.connect(self._pause.start)
        self.tabs.currentChanged.connect(self._refresh)
        theme.changed.connect(self._refresh)

    def show_node(self, node: NodeFile | None) -> None:
        """None stands for a file with a fault."""
        self._node = node
        self._pause.start()

    def _refresh(self) -> None:
        title = list(_PREVIEWS)[self.tabs.currentIndex()]
        sample = self.sample.toPlainText()
        if self._node is None:
            passages = [Passage("No preview", "Correct the fault first.")]
        elif not sample.strip():
            passages = [Passage("No sample yet", "Enter a sample text above. No model is called.")]
        else:
            passages = _PREVIEWS[title](self._node, sample)
        _fill(self.views[title], passages)


def _fill(view: QTextEdit, passages: Sequence[Passage]) -> None:
    heading, body = QTextCharFormat(), QTextCharFormat()
    heading.setFont(font(12, 600))
    heading.setForeground(theme.color("accent"))
    body.setFont(font(12, mono=True))
    spaced = QTextBlockFormat()
    spaced.setTopMargin(14)
    scrolled = view.verticalScrollBar().value()
    view.clear()
    cursor = QTextCursor(view.document())
    cursor.beginEditBlock()
    for index, passage in enumerate(passages):
        if index:
            cursor.insertBlock(spaced)
        cursor.insertText(passage.heading, heading)
        if passage.text:
            cursor.insertBlock(QTextBlockFormat())
            cursor.insertText(passage.text, body)
    cursor.endEditBlock()
    view.moveCursor(QTextCursor.MoveOperation.Start)
    view.verticalScrollBar().setValue(scrolled)
