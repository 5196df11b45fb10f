"""What the window shows while nothing is open."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QLabel,
    QListWidgetItem,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from edgewise_editor.examples import Example, examples
from edgewise_editor.panels.widgets import (
    DETAIL,
    VALUE,
    RowList,
    ShortLabel,
    button,
    column,
    label,
    row,
)
from edgewise_editor.theme import app_icon, font
from edgewise_editor.workspace.actions import ActionTable

WIDTH = 780


class StartPage(QScrollArea):
    def __init__(
        self,
        commands: ActionTable,
        known_files: Callable[[], list[Path]],
        open_path: Callable[[Path], object],
        open_example: Callable[[Example], object],
    ) -> None:
        super().__init__()
        self._known_files = known_files
        logo = QLabel()
        logo.setPixmap(app_icon().pixmap(44, 44))
        name = label("Edgewise")
        name.setFont(font(30, 700))
        head = row(logo, name, spacing=14)
        head.addStretch()
        self._new = button("New graph", lambda: commands.trigger("file.new"), primary=True)
        starts = row(
            self._new,
            button("Open a file…", lambda: commands.trigger("file.open")),
            button("Open a folder…", lambda: commands.trigger("file.open_folder")),
            spacing=8,
        )
        starts.addStretch()
        cards = QGridLayout()
        cards.setSpacing(10)
        for index, example in enumerate(examples()):
            cards.addWidget(_card(example, open_example), index // 3, index % 3)
        for index in range(3):
            cards.setColumnStretch(index, 1)
        self._recent_heading = label("RECENT", "heading")
        self.recent = RowList("Recent files")
        self.recent.itemClicked.connect(lambda item: open_path(Path(item.data(VALUE))))
        self.recent.itemActivated.connect(lambda item: open_path(Path(item.data(VALUE))))

        content = QWidget()
        content.setFixedWidth(WIDTH)
        layout = column(on=content, spacing=12)
        layout.addStretch(2)
        layout.addLayout(head)
        motto = "Draw a state graph, keep it as Python, see every edge that a run takes."
        layout.addWidget(label(motto, "muted"))
        layout.addSpacing(6)
        layout.addLayout(starts)
        layout.addSpacing(18)
        layout.addWidget(label("START FROM A COPY OF AN EXAMPLE", "heading"))
        layout.addLayout(cards)
        layout.addSpacing(18)
        layout.addWidget(self._recent_heading)
        layout.addWidget(self.recent)
        layout.addStretch(3)
        page = QWidget()
        row(content, on=page).setContentsMargins(16, 16, 16, 16)
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setAccessibleName("Start page")
        self.setFocusProxy(self._new)

    def showEvent(self, event: QShowEvent) -> None:
        self.recent.clear()
        for path in self._known_files():
            item = QListWidgetItem(path.name, self.recent)
            item.setData(DETAIL, str(path.parent))
            item.setData(VALUE, str(path))
        for widget in (self.recent, self._recent_heading):
            widget.setVisible(self.recent.count() > 0)


def _card(example: Example, open_example: Callable[[Example], object]) -> QPushButton:
    card = button("", lambda: open_example(example))
    card.setAccessibleName(example.title)
    card.setAccessibleDescription(f"{example.summary} {example.needs}")
    title = ShortLabel(example.title)
    title.setFont(font(14, 600))
    summary = label(example.summary, "muted")
    needs = label(example.needs or "Runs as it is.", "needs" if example.needs else "ready")
    layout = column(title, summary, on=card, spacing=5)
    layout.setContentsMargins(14, 12, 14, 12)
    layout.addStretch()
    layout.addWidget(needs)
    for text in (summary, needs):
        text.setWordWrap(True)
        text.setAlignment(Qt.AlignmentFlag.AlignTop)
    card.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
    card.setMinimumHeight(layout.totalHeightForWidth(WIDTH // 3 - 10))
    return card
