"""Says where runs take place, and lets the user send them to Temporal."""

from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QToolButton

from edgewise.trace.address import without_password
from edgewise_editor.debugger.control import Control
from edgewise_editor.debugger.dialogs import FormDialog
from edgewise_editor.debugger.form import Form
from edgewise_editor.panels.widgets import tooltip
from edgewise_editor.runs.site import HERE, Site

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window

_KEYS = ("server", "store")
FIELDS = {
    "type": "object",
    "properties": {
        "server": {"type": "string", "description": "HOST:PORT"},
        "store": {"type": "string", "description": "postgresql://… or a SQLite file"},
    },
}
ADVICE = (
    "Give the server and the store that the workers use. An empty store is the project's own."
    " A password is not remembered."
)


class SiteButton(QToolButton):
    """Each project opens on this machine. The last server is offered again."""

    def __init__(self, window: "Window", control: Control) -> None:
        super().__init__()
        self._window, self._control = window, control
        server, store = (window.preferences.get(f"temporal/{key}", "") for key in _KEYS)
        self._last = Site(server or "localhost:7233", store or None)
        self.dialog: FormDialog | None = None
        self.setProperty("role", "muted")
        self.setAccessibleName("Run target")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu = QMenu(self)
        self.here = menu.addAction("On this machine", partial(self._use, HERE))
        self.there = menu.addAction("On Temporal…", self.ask)
        for action in (self.here, self.there):
            action.setCheckable(True)
        menu.aboutToShow.connect(self._show)
        self.setMenu(menu)
        window.bench.project_changed.connect(partial(self._use, HERE))
        control.runner.changed.connect(self._show)
        control.runner.noticed.connect(partial(window.bench.banners.post, "message"))
        self._show()

    def ask(self) -> None:
        form = Form(FIELDS, "Temporal")
        last = zip(_KEYS, (self._last.temporal, self._last.store), strict=True)
        form.set_value({key: value for key, value in last if value})
        self.dialog = FormDialog(self._window, "Run on Temporal", ADVICE, form, "Use", self._pick)
        form.as_json.hide()
        self.dialog.open()

    def _pick(self, entered: dict[str, Any]) -> None:
        server, store = (entered.get(key, "").strip() for key in _KEYS)
        site = Site.parse(server, store, self._window.bench.root)
        self._use(site)
        self._last = site
        for key, value in zip(_KEYS, (server, without_password(site.store or "")), strict=True):
            self._window.preferences.setValue(f"temporal/{key}", value)

    def _use(self, site: Site) -> None:
        self._control.use_site(site)
        self._show()

    def _show(self) -> None:
        site = self._control.runner.site
        self.setEnabled(self._control.runner.phase == "idle")
        self.here.setChecked(site == HERE)
        self.there.setChecked(site != HERE)
        self.setText("Temporal" if site.temporal else "Local")
        store = without_password(site.store or "the project's store")
        place = f"Temporal at {site.temporal}" if site.temporal else "this machine"
        self.setToolTip(tooltip(f"Runs take place on {place}, and are kept in {store}."))
