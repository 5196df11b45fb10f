"""The name or note that is being typed on the canvas, as `Drafts` sees it."""

from PySide6.QtWidgets import QLineEdit

from edgewise_editor.canvas.intent import current_name
from edgewise_editor.canvas.view import Canvas
from edgewise_editor.workspace.parts import all_parts, identity
from edgewise_editor.workspace.recovery import Typed


class CanvasField:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas

    def typed(self) -> Typed | None:
        editor = self._canvas.editor
        if not (editor and editor.is_open):
            return None
        field = editor.field
        text = field.text() if isinstance(field, QLineEdit) else field.toPlainText()
        if text == current_name(editor.item):
            return None
        return Typed(identity(editor.item), {field.accessibleName(): text})

    def commit(self) -> None:
        self._canvas.commit_field()

    def resume(self, typed: Typed) -> bool:
        canvas, graph = self._canvas, self._canvas.scene.graph
        items = (*all_parts(graph), *canvas.arrangement.notes) if graph else ()
        for item in canvas.scene.present(item for item in items if identity(item) == typed.part):
            canvas.choose([item])
            canvas.rename(item)
        if not (canvas.editor and canvas.editor.is_open):
            return False
        field, (text,) = canvas.editor.field, typed.texts.values()
        field.selectAll()
        (field.insert if isinstance(field, QLineEdit) else field.insertPlainText)(text)
        return True
