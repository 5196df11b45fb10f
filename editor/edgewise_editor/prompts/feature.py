"""Plugs prompt nodes into a window. What is slow to import waits until it is first used."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from edgewise.errors import GraphError
from edgewise.nodes.location import NODE_FILE
from edgewise_editor.panels.stage import FileEditor
from edgewise_editor.panels.widgets import EmptyHint, button, row
from edgewise_editor.prompts.drops import project_entries
from edgewise_editor.workspace.actions import Action
from edgewise_editor.workspace.window import Window

MODEL_PAGE = "Model"
_UNSAVED = "unsaved prompt"


class Prompts(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._bench = window.bench
        window.add_editor(lambda path: path.name == NODE_FILE, _node_form)
        window.add_settings_page(MODEL_PAGE, self._model_page)
        window.node_palette.add_source(project_entries)
        window.commands.add(
            Action(
                id="prompt.edit",
                title="Edit the prompt",
                run=self._edit,
                menu="Graph",
                enabled=lambda: self._selected_file() is not None,
                context=lambda _: self._selected_file() is not None,
            )
        )
        window.commands.add(
            Action(
                id="prompt.model",
                title="Model settings…",
                run=lambda: window.show_settings(MODEL_PAGE),
                menu="Run",
            )
        )
        self._section = QWidget()
        row(button("Edit the prompt", self._edit), on=self._section).addStretch()
        window.inspector.add_section(self._section)
        self._bench.selection_changed.connect(self._follow_selection)
        self._bench.project_changed.connect(self._follow_files)
        self._bench.file_changed.connect(self._warn_of_unsaved)
        self._bench.saved.connect(self._close_removed)
        self._follow_selection()

    def _selected_file(self) -> Path | None:
        graph = self._bench.shown
        match self._bench.selection:
            case [str(name)] if graph and graph.code and name in graph.code.nodes:
                prompt = graph.code.nodes[name].prompt
                return prompt.path if prompt else None
        return None

    def _follow_selection(self) -> None:
        self._section.setVisible(self._selected_file() is not None)

    def _follow_files(self) -> None:
        """The key on a prompt's card, and its problems, come from its `node.yaml`."""
        self._bench.reread([file for file in self._bench.files if "prompt_node" in file.text])

    def _edit(self) -> None:
        """The form works on the file on disk, so the graph's changes to it are saved first."""
        bench, path = self._bench, self._selected_file()
        if not (path and bench.file):
            return
        if path.resolve() not in bench.file.document.unsaved or bench.saving.save(bench.file):
            bench.open(path)
            bench.saving.look_at_disk()

    def _warn_of_unsaved(self) -> None:
        bench, shown = self._bench, self._bench.file
        bench.banners.dismiss(_UNSAVED)
        for file in bench.files if shown and shown.path.name == NODE_FILE else ():
            if shown and file is not shown and shown.path in file.document.unsaved:
                bench.banners.post(
                    _UNSAVED,
                    f"An unsaved edit in {file.path.name} changes this file too.",
                    (f"Save {file.path.name}", partial(bench.saving.save, file)),
                    tone="warning",
                )

    def _close_removed(self) -> None:
        """Close the tab of a prompt that has moved: what is typed there would reach no node."""
        for file in self._bench.files:
            if file.path.name == NODE_FILE and not (file.path.exists() or file.modified):
                self._bench.drop_tab(file)
        self._warn_of_unsaved()

    def _model_page(self) -> QWidget:
        if self._bench.root is None:
            return EmptyHint("Each project has its own model. Open a project to set it.")
        from edgewise_editor.prompts.model_page import ModelPage

        try:
            return ModelPage(self._bench.root)
        except GraphError as error:
            return EmptyHint(str(error))


def _node_form(path: Path) -> FileEditor:
    from edgewise_editor.prompts.node_form import NodeForm

    return NodeForm(path)
