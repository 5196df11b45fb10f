"""The Trace tab: a row for each crossing, with the time spent in its target."""

from itertools import islice
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStackedWidget,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from edgewise_editor.debugger.crossings import Span, carried, outcome, spans, why
from edgewise_editor.debugger.following import Following
from edgewise_editor.debugger.names import edge_text
from edgewise_editor.debugger.scrubber import Scrubber
from edgewise_editor.debugger.viewer import Viewer
from edgewise_editor.panels.widgets import EmptyHint, tooltip
from edgewise_editor.theme import font, theme

Index = QModelIndex | QPersistentModelIndex

TITLES = ("STEP", "EDGE", "WHY", "CARRIED", "TIME IN TARGET", "RAN ON")
STEP, EDGE, WHY, CARRIED, TIME, WORKER = range(6)
ROW_HEIGHT = 29
_SHARES = {EDGE: 0.22, WHY: 0.24, CARRIED: 0.13, WORKER: 0.13}
_SPAN_COLORS = {"done": "green", "running": "accent", "failed": "red", "waiting": "amber"}
_ROOT = QModelIndex()


class TraceModel(QAbstractTableModel):
    """Holds no rows of its own: each cell is worked out when it is drawn."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__(viewer)
        self._viewer = viewer
        self._rows = 0

    def reset(self) -> None:
        self.beginResetModel()
        self._rows = self._stored_rows()
        self.endResetModel()

    def grow(self) -> None:
        if (rows := self._stored_rows()) > self._rows:
            self.beginInsertRows(_ROOT, self._rows, rows - 1)
            self._rows = rows
            self.endInsertRows()

    def _stored_rows(self) -> int:
        return len(self._viewer.trace.log.crossings) if self._viewer.trace else 0

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return TITLES[section] if shown else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return self.text(index.row(), index.column())
        if role == Qt.ItemDataRole.ToolTipRole and (text := self.text(index.row(), index.column())):
            return tooltip(text)
        return None

    def text(self, row: int, column: int) -> str:
        trace = self._viewer.trace
        if trace is None or row >= len(trace.log.crossings):
            return ""
        crossing = trace.log.crossings[row]
        if column == STEP:
            outer = [part.split(":")[1] for part in crossing.path.split("|") if part]
            return ".".join([*outer, str(crossing.step)])
        if column == TIME:
            task = trace.target_of(crossing)
            return outcome(trace, task) if task else ""
        if column == WORKER:
            task = trace.target_of(crossing)
            return (task and task.worker) or ""
        if column == CARRIED:
            return carried(trace.log, crossing)
        return edge_text(crossing) if column == EDGE else why(crossing)


class _Cells(QStyledItemDelegate):
    def __init__(self, model: TraceModel, viewer: Viewer) -> None:
        super().__init__(model)
        self._model, self._viewer = model, viewer
        self._mono, self._plain = font(12, mono=True), font(12, 500)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        trace, row, column = self._viewer.trace, index.row(), index.column()
        if trace is None or row >= len(trace.log.crossings):
            return
        crossing = trace.log.crossings[row]
        area = QRectF(option.rect).adjusted(18 if column == STEP else 8, 0, -4, 0)
        painter.save()
        if self._viewer.replaying and row > (self._viewer.position or 0):
            painter.setOpacity(0.35)
        if column == TIME:
            if task := trace.target_of(crossing):
                _paint_spans(painter, area.adjusted(0, 0, -12, 0), spans(trace, task))
        else:
            face = QFont(self._plain if column == EDGE else self._mono)
            face.setStrikeOut(crossing.superseded and column == EDGE)
            color = {EDGE: "text", WHY: "purple" if crossing.router else "muted"}.get(column)
            painter.setFont(face)
            painter.setPen(theme.color("faint" if crossing.superseded else color or "muted"))
            cut = Qt.TextElideMode.ElideMiddle if column == WHY else Qt.TextElideMode.ElideRight
            text = self._model.text(row, column)
            text = painter.fontMetrics().elidedText(text, cut, int(area.width()))
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
        painter.restore()


def _paint_spans(painter: QPainter, area: QRectF, found: list[Span]) -> None:
    """Besides its colour, a failed attempt is hollow and work under way is thin."""
    least = 5
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for span in found:
        room = area.width() - least
        width = max((span.end - span.start) * room, least)
        height = 6 if span.kind == "running" else 10
        bar = QRectF(area.left() + span.start * room, area.center().y() - height / 2, width, height)
        color = theme.color(_SPAN_COLORS[span.kind])
        painter.setPen(color if span.kind == "failed" else Qt.PenStyle.NoPen)
        painter.setBrush(theme.color("red_soft") if span.kind == "failed" else color)
        painter.drawRoundedRect(bar, 3, 3)


class TraceTable(QTableView):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer = viewer
        self.rows = TraceModel(viewer)
        self.setAccessibleName("Trace")
        self.setModel(self.rows)
        self.setItemDelegate(_Cells(self.rows, viewer))
        self.setShowGrid(False)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        # The chosen row gets a rounded band instead.
        self.setStyleSheet(
            "QTableView::item:selected { background: transparent; }"
            "QTableView { selection-background-color: transparent; }"
        )
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.moveSection(WORKER, TIME)
        header.setStretchLastSection(True)
        header.setStyleSheet("QHeaderView::section:first { padding-left: 16px; }")
        self._following = Following(self.verticalScrollBar())
        self.scrubber = Scrubber(viewer, header)
        header.sectionResized.connect(self._place_scrubber)
        self.selectionModel().selectionChanged.connect(self._choose)
        viewer.opened.connect(self._reset)
        viewer.advanced.connect(self._grow)
        viewer.moved.connect(self._follow)

    def sizeHint(self) -> QSize:
        return QSize(600, 7 * ROW_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._viewer.position is not None:
            top = self.rowViewportPosition(self._viewer.position)
            band = QRectF(8, top + 1, self.viewport().width() - 16, ROW_HEIGHT - 2)
            with QPainter(self.viewport()) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.color("selection"))
                painter.drawRoundedRect(band, 6, 6)
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_columns()

    def _has_workers(self) -> bool:
        trace = self._viewer.trace
        return bool(trace and any(task.worker for task in islice(trace.log.tasks.values(), 50)))

    def _fit_columns(self) -> None:
        self.setColumnHidden(WORKER, not self._has_workers())
        digits = len(str(self.rows.rowCount()))
        self.setColumnWidth(STEP, max(62, 28 + 8 * digits))
        room = self.viewport().width() * (1 if self.isColumnHidden(WORKER) else 0.86)
        for column, share in _SHARES.items():
            self.setColumnWidth(column, round(room * share))
        self._place_scrubber()

    def _place_scrubber(self) -> None:
        header = self.horizontalHeader()
        left = header.sectionViewportPosition(TIME) + 104
        self.scrubber.setGeometry(left, 0, max(header.width() - left - 14, 0), header.height())

    def _reset(self) -> None:
        self.rows.reset()
        self.scrollToTop()
        self._following.active = self._may_grow
        self._fit_columns()

    @property
    def _may_grow(self) -> bool:
        return self._viewer.trace is not None and self._viewer.trace.info.status != "done"

    def _grow(self) -> None:
        digits = len(str(self.rows.rowCount()))
        self.rows.grow()
        stale = self.isColumnHidden(WORKER) and self._has_workers()
        if stale or len(str(self.rows.rowCount())) != digits:
            self._fit_columns()
        self.viewport().update()

    def _choose(self) -> None:
        rows = self.selectionModel().selectedIndexes()
        position = rows[0].row() if rows else None
        if position != self._viewer.position:
            self._viewer.move(position)

    def _follow(self) -> None:
        if self._viewer.position is None:
            self.clearSelection()
            # A short run may have ended, with rows still to be laid out, before its start is told.
            self._following.active |= self._may_grow
        else:
            self._following.active = False
            self.setCurrentIndex(self.rows.index(self._viewer.position, STEP))
        self.viewport().update()


class TracePanel(QStackedWidget):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer = viewer
        self.table = TraceTable(viewer)
        self.addWidget(EmptyHint("Press Run (F5) to see every edge that the run takes, and why."))
        self.addWidget(self.table)
        viewer.opened.connect(self._show)

    def _show(self) -> None:
        self.setCurrentIndex(self._viewer.trace is not None)
