"""A graph as a PNG picture. This needs no display."""

import math
import sys

from PySide6.QtCore import QBuffer, QIODevice, QSize
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtWidgets import QApplication

from edgewise.graph.topology import Topology
from edgewise_codegen.layout.diagram import draw
from edgewise_codegen.layout.file import Layout
from edgewise_codegen.layout.svg import MARGIN
from edgewise_editor.canvas.camera import Camera
from edgewise_editor.canvas.renderer import Renderer
from edgewise_editor.canvas.scene import Scene
from edgewise_editor.theme import theme

SCALE = 2
MOST_PIXELS = 40_000_000
LONGEST_SIDE = 30_000


def render_png(
    topology: Topology, layout: Layout | None = None, *, expand: bool = False, dark: bool = False
) -> bytes:
    """Drawn at twice the size for sharpness, or smaller if the picture would be huge."""
    if QApplication.instance() is None:
        # On Windows the offscreen platform finds no fonts, and the usual one needs no display.
        QApplication(
            ["edgewise", "-platform", "windows" if sys.platform == "win32" else "offscreen"]
        )
    scene = Scene()
    scene.diagram = draw(topology, layout, expand=expand)
    scene.layout = layout if layout and not expand else Layout()
    page = scene.bounds.grown(MARGIN)
    zoom = min(
        SCALE,
        math.sqrt(MOST_PIXELS / (page.width * page.height)),
        LONGEST_SIDE / max(page.width, page.height),
    )
    size = QSize(math.ceil(page.width * zoom), math.ceil(page.height * zoom))
    image = QImage(size, QImage.Format.Format_RGB32)
    was_dark, theme.dark = theme.dark, dark
    try:
        with QPainter(image) as painter:
            camera = Camera(zoom, -page.left * zoom, -page.top * zoom)
            Renderer(scene, interactive=False).paint(painter, camera, size)
    finally:
        theme.dark = was_dark
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())
