"""The colours of the light and dark themes, shared by the window and exported pictures."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

SANS = ("Inter", "SF Pro Text", "Segoe UI", "Noto Sans", "Helvetica Neue", "DejaVu Sans")
MONO = ("JetBrains Mono", "SF Mono", "Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono")

ROLES = {
    "function": ("language-python", "accent"),
    "router": ("source-branch", "purple"),
    "prompt": ("creation-outline", "green"),
    "person": ("account-check-outline", "amber"),
    "map": ("layers-triple-outline", "accent"),
    "tool": ("tools", "green"),
    "http": ("web", "accent"),
    "subgraph": ("group", "purple"),
    "note": ("note-text-outline", "muted"),
}
"""The icon and the colour of each kind of thing that the palette offers."""


@dataclass(frozen=True, slots=True)
class Colors:
    """Each field is `#rrggbb`. A `_soft` colour is a background for its namesake."""

    canvas: str
    panel: str
    card: str
    hover: str
    border: str
    grid: str
    text: str
    muted: str
    faint: str
    edge: str
    accent: str
    on_accent: str
    selection: str
    green: str
    green_soft: str
    amber: str
    amber_soft: str
    red: str
    red_soft: str
    purple: str
    purple_soft: str


@cache
def load_colors(dark: bool) -> Colors:
    path = files("edgewise_assets") / "themes" / ("dark.json" if dark else "light.json")
    return Colors(**json.loads(path.read_bytes()))


def role_look(role: str) -> tuple[str, str]:
    return ROLES.get(role, ROLES["function"])


def box_colors(shape: str) -> tuple[str, str, str]:
    """The names of the colours for a box's inside, outline and text."""
    return {
        "card": ("card", "border", "text"),
        "frame": ("panel", "border", "text"),
        "missing": ("canvas", "red", "red"),
        "start": ("green_soft", "green", "green"),
        "end": ("panel", "edge", "muted"),
        "pill": ("purple_soft", "purple", "text"),
    }[shape]
