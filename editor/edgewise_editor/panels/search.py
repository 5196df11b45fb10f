"""One box that finds a node to add, a command to run or a place to go."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QFocusEvent, QIcon, QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QListWidgetItem, QWidget

from edgewise_editor.panels.widgets import DETAIL, EmptyHint, RowList, column
from edgewise_editor.speech import speak_for

MOST_SHOWN = 60
_MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


@dataclass(frozen=True, slots=True)
class Offer:
    title: str
    icon: QIcon
    run: Callable[[], object]
    detail: str = ""


def best_matches(query: str, offers: Sequence[Offer]) -> list[Offer]:
    """The offers that hold every word of `query`: first by their start, then by a word's start."""
    words = query.casefold().split()
    ranked = []
    for offer in offers:
        title = offer.title.casefold()
        if all(word in f"{title} {offer.detail.casefold()}" for word in words):
            spaced = f" {title.replace('_', ' ')}"
            starts = all(f" {word}" in spaced for word in words)
            ranked.append(((not title.startswith(" ".join(words)), not starts), offer))
    return [offer for _, offer in sorted(ranked, key=lambda pair: pair[0])]


class Search(QFrame):
    """A child of the window rather than a popup, in which input methods do not work on X11."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._offers: Sequence[Offer] = ()
        self._shown: list[Offer] = []
        self._before: QWidget | None = None
        self.setProperty("role", "card")
        self.field = QLineEdit()
        self.field.setAccessibleName("Search")
        self.field.installEventFilter(self)
        self.field.textChanged.connect(self._filter)
        self.list = RowList("Matches")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.itemClicked.connect(self._run)
        self.list.currentTextChanged.connect(partial(speak_for, self.field))
        self._nothing = EmptyHint("Nothing matches. Try fewer letters.")
        column(self.field, self.list, self._nothing, on=self, spacing=6).setContentsMargins(
            8, 8, 8, 8
        )
        self.hide()

    def ask(self, prompt: str, offers: Sequence[Offer], at: QPoint, width: int) -> None:
        """Open with the top left corner at the global point `at`, or as near as fits."""
        window = self.window()
        if self.isHidden():
            self._before = window.focusWidget()
        self._offers = offers
        self.field.setPlaceholderText(prompt)
        self.field.clear()
        self.setFixedWidth(width)
        self._filter()
        corner = window.mapFromGlobal(at)
        self.move(
            max(0, min(corner.x(), window.width() - width - 8)),
            max(0, min(corner.y(), window.height() - self.height() - 8)),
        )
        self.show()
        self.raise_()
        self.field.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent) and event.lostFocus():
            if event.reason() != Qt.FocusReason.PopupFocusReason:
                self.hide()
        elif event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            if event.key() in _MOVES:
                QApplication.sendEvent(self.list, event)
            elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._run()
            elif event.key() == Qt.Key.Key_Escape:
                self._leave()
            else:
                return False
            return True
        return False

    def _filter(self) -> None:
        self._shown = best_matches(self.field.text(), self._offers)[:MOST_SHOWN]
        self.list.clear()
        for offer in self._shown:
            QListWidgetItem(offer.icon, offer.title, self.list).setData(DETAIL, offer.detail)
        self.list.setCurrentRow(0)
        self.list.setVisible(bool(self._shown))
        self._nothing.setVisible(not self._shown)
        self.adjustSize()

    def _run(self) -> None:
        if self._shown:
            offer = self._shown[self.list.currentRow()]
            self._leave()
            offer.run()

    def _leave(self) -> None:
        if self._before:
            self._before.setFocus()
        self.hide()
