"""The open file without a window: history, drafts and the disk."""

import os
import stat

import pytest

from edgewise_codegen import (
    AddKey,
    AddNode,
    Connect,
    Document,
    EditRefused,
    MergeConflict,
    RenameNode,
)
from edgewise_codegen.files import FileError
from edgewise_codegen.layout.file import Layout, Note, layout_path, load_layouts, save_layouts
from edgewise_editor.workspace import recovery
from edgewise_editor.workspace.open_file import OpenFile

NOTE = Note("a", 5, 5, text="<b>check</b> 这个")


def change(file, edit=None, layout=None):
    file.change(file.graphs[0], lambda document: edit and document.apply(edit), lambda _: layout)


def layout(file):
    return file.layout(file.graphs[0])


def rewrite(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_one_history_holds_edits_moves_notes_and_typing(triage):
    file = OpenFile.open(triage)
    seen = [(file.text, layout(file))]
    for step in (
        lambda: change(file, AddNode("builder", "audit"), Layout({"audit": (1, 2)})),
        lambda: change(file, layout=Layout({"audit": (9, 9)})),
        lambda: file.type(file.text + "# done\n", triage),
        lambda: change(file, layout=layout(file).with_notes([NOTE])),
        lambda: change(file, RenameNode("builder", "audit", "verify")),
    ):
        step()
        seen.append((file.text, layout(file)))
    assert layout(file).positions == {"verify": (9, 9)}
    for expected in reversed(seen[:-1]):
        file.undo()
        assert (file.text, layout(file)) == expected
    assert not file.modified
    assert not file.can_undo
    for expected in seen[1:]:
        file.redo()
        assert (file.text, layout(file)) == expected


def test_a_step_that_is_refused_half_way_changes_nothing(triage):
    file = OpenFile.open(triage)

    def add_and_miswire(document):
        document.apply(AddNode("builder", "audit"))
        document.apply(Connect("builder", "nowhere", "audit"))

    with pytest.raises(EditRefused):
        file.change(file.graphs[0], add_and_miswire, lambda _: None)
    assert not file.modified
    assert not file.can_undo


def test_a_run_of_typing_is_one_step_and_a_renamed_card_keeps_its_place(triage):
    file = OpenFile.open(triage)
    original = file.text
    file.place(file.graphs[0], Layout({"send": (3, 4)}))
    for name in ("sendo", "sendoff"):
        file.type(original.replace('"send"', f'"{name}"'), triage, join=True)
    assert layout(file).positions == {"sendoff": (3, 4)}
    file.undo()
    assert (file.text, layout(file).positions) == (original, {"send": (3, 4)})


def test_automatic_places_are_no_reason_to_save(triage):
    file = OpenFile.open(triage)
    file.place(file.graphs[0], Layout({"send": (3, 4)}))
    assert not file.modified


def test_a_move_changes_only_the_layout_file(triage):
    before = triage.stat()
    file = OpenFile.open(triage)
    change(file, layout=Layout({"send": (30, 40)}))
    file.save()
    assert (triage.stat().st_mtime_ns, triage.stat().st_ino) == (before.st_mtime_ns, before.st_ino)
    assert layout(OpenFile.open(triage)) == Layout({"send": (30, 40)})


def test_unsaved_edits_come_back_and_merge_with_what_changed_meanwhile(triage):
    file = OpenFile.open(triage)
    change(file, AddNode("builder", "audit"), Layout({"audit": (1, 2)}, (NOTE,)))
    file.keep_draft({}).result()
    rewrite(triage, "Sort an incoming", "Sort any")
    again = OpenFile.open(triage)
    assert again.recovered
    assert again.text == file.text.replace("Sort an incoming", "Sort any")
    assert layout(again) == layout(file)
    again.save()
    assert recovery.paths_with_drafts() == []


def test_the_edits_of_two_killed_windows_come_back_in_turn(triage):
    for owner, edit in (
        ("one", AddNode("builder", "audit")),
        ("two", AddKey("builder", "n", "int")),
    ):
        file = OpenFile(Document.open(triage))
        change(file, edit)
        file.keep_draft({}).result()
        recovery._file(triage).rename(
            recovery._folder() / f"{recovery._digest(triage)}.{owner}.json"
        )
    for left in (1, 0):
        file = OpenFile.open(triage)
        assert (file.recovered, len(file.warnings)) == (True, left)
        file.save()
    assert all(text in triage.read_text() for text in ('"audit"', "n: int"))


def test_a_graph_that_was_never_saved_comes_back(tmp_path):
    file = OpenFile.new(tmp_path)
    change(file, AddNode("builder", "audit"))
    file.keep_draft({}).result()
    (path,) = recovery.paths_with_drafts()
    again = OpenFile.open(path)
    assert (again.text, again.untitled) == (file.text, True)
    assert OpenFile.new(tmp_path).path != path
    again.save_as(tmp_path / "named.py")
    assert recovery.paths_with_drafts() == []
    assert [path.name for path in tmp_path.iterdir()] == ["named.py"]


def test_a_damaged_draft_is_kept_aside_and_the_file_opens_next_time(triage, tmp_path):
    file = OpenFile.open(triage)
    change(file, AddNode("builder", "audit"))
    file.keep_draft({}).result()
    (draft,) = recovery._folder().glob("*.json")
    draft.write_text('{"version": 1, "pa')
    with pytest.raises(recovery.RecoveryError, match="They are kept in"):
        OpenFile.open(triage)
    assert not OpenFile.open(triage).modified
    assert draft.with_suffix(".unread").exists()


def test_a_clash_with_the_disk_changes_nothing_and_reloading_can_be_undone(triage):
    file = OpenFile.open(triage)
    file.type(file.text.replace('["sent"]', '["mine"]'), triage)
    rewrite(triage, '["sent"]', '["theirs"]')
    with pytest.raises(MergeConflict):
        file.sync()
    assert "mine" in file.text
    file.reload()
    assert "theirs" in file.text
    file.undo()
    assert "mine" in file.text


def test_saving_keeps_moves_and_notes_that_arrived_on_disk(triage):
    save_layouts(triage, {"builder": Layout({"send": (0, 0), "draft": (0, 0)})})
    file = OpenFile.open(triage)
    mine = Note("b", 0, 0, text="mine")
    change(file, layout=layout(file).moved({"send": (1, 1)}).with_notes([mine]))
    save_layouts(triage, {"builder": Layout({"send": (0, 0), "draft": (2, 2)}, (NOTE,))})
    file.save()
    saved = load_layouts(triage)[0]["builder"]
    assert saved.positions == {"send": (1, 1), "draft": (2, 2)}
    assert set(saved.notes) == {NOTE, mine}


def test_a_damaged_layout_file_is_kept_aside(triage):
    layout_path(triage).write_text("<<<<<<< HEAD")
    file = OpenFile.open(triage)
    assert file.graphs
    assert "triage.layout.json.damaged" in file.warnings[0]
    assert triage.with_name("triage.layout.json.damaged").read_text() == "<<<<<<< HEAD"


@pytest.mark.skipif(os.name == "nt", reason="Symlinks and modes are POSIX's")
def test_a_save_keeps_the_symlink_the_mode_and_the_line_ends(triage, tmp_path):
    triage.write_bytes(b"\xef\xbb\xbf" + triage.read_bytes().replace(b"\n", b"\r\n"))
    original = triage.read_bytes()
    triage.chmod(0o750)
    link = tmp_path / "my link.py"
    link.symlink_to(triage)
    file = OpenFile.open(link)
    file.type(file.text + "# 好\n", file.path)
    file.save()
    assert link.is_symlink()
    assert stat.S_IMODE(triage.stat().st_mode) == 0o750
    assert triage.read_bytes() == original + "# 好\r\n".encode()


def test_a_failed_save_keeps_the_edits_and_their_draft(tmp_path):
    (tmp_path / "taken").write_text("a file")
    file = OpenFile.new(tmp_path)
    change(file, AddNode("builder", "audit"))
    file.keep_draft({}).result()
    with pytest.raises(FileError):
        file.save_as(tmp_path / "taken" / "graph.py")
    assert file.modified
    assert recovery.paths_with_drafts() == [file.path]
