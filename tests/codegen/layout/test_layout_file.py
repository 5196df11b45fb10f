import pytest

from edgewise_codegen.layout.file import (
    Layout,
    Note,
    layout_path,
    layouts_to_text,
    load_layouts,
    save_layouts,
)

LAYOUT = Layout(
    {"b": (0, 100), "审核": (-4, 8), 'a"': (1, 2)},
    (Note("n", 5, 6, text="two\nlines"),),
    frozenset({"b", "b::inner"}),
)


@pytest.fixture
def module(tmp_path):
    return tmp_path / "my graph.py"


def test_a_saved_layout_comes_back(module):
    assert load_layouts(module) == ({}, None)
    save_layouts(module, {"builder": LAYOUT, "empty": Layout()})
    assert layout_path(module).name == "my graph.layout.json"
    assert load_layouts(module) == ({"builder": LAYOUT, "empty": Layout()}, None)


def test_moving_a_node_changes_one_line():
    before, after = (layouts_to_text({"g": each}) for each in (LAYOUT, LAYOUT.moved({"b": (8, 8)})))
    changed = [b for a, b in zip(before.split("\n"), after.split("\n"), strict=True) if a != b]
    assert changed == ['        "b": [8, 8],']


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_a_windows_editor_is_read(module, encoding):
    text = layouts_to_text({"g": LAYOUT}).replace("\n", "\r\n")
    layout_path(module).write_bytes(text.encode(encoding))
    assert load_layouts(module) == ({"g": LAYOUT}, None)


@pytest.mark.parametrize(
    "damage",
    [
        b"<<<<<<< HEAD",
        b"\xff\x00\x01",
        b"[" * 100_000,
        b'{"version": 2, "graphs": {}}',
        b'{"version": 1, "graphs": {"g": {"nodes": {"a": [NaN, 0]}}}}',
        b'{"version": 1, "graphs": {"g": {"nodes": {"a": [1e300, 0]}}}}',
    ],
    ids=["conflict", "binary", "deep", "newer", "nan", "far"],
)
def test_a_damaged_file_is_kept_aside_and_never_over_an_earlier_one(module, damage):
    for aside in ("my graph.layout.json.damaged", "my graph.layout.json.damaged2"):
        layout_path(module).write_bytes(damage)
        layouts, warning = load_layouts(module)
        assert layouts == {} and aside in warning
        assert module.with_name(aside).read_bytes() == damage


def test_a_renamed_node_keeps_its_place_and_stays_expanded():
    renamed = LAYOUT.renamed("b", "c")
    assert renamed.positions["c"] == (0, 100) and "b" not in renamed.positions
    assert renamed.expanded == {"c", "c::inner"}
