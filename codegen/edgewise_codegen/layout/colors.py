"""The colours of the light and dark themes, shared by the window and exported pictures."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

SANS = ("Inter", "SF Pro Text", "Segoe UI", "Noto Sans", "Helvetica Neue", "DejaVu Sans")
MONO = ("JetBrains Mono", "SF Mono", "Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono")


@dataclass(frozen=True, slots=True)
class Colors:
    """Each field is `#rrggbb`. A `_soft` colour is a background for the colour it is named after."""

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
