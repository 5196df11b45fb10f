import os
import stat

import pytest

from edgewise_codegen import AddNode, ChangedOnDisk, Document, EditRefused, MergeConflict
from edgewise_codegen.files import FileError, write_together
from edgewise_codegen.model import ReadError
from tests.codegen.edits.documents import opened
from tests.codegen.edits.styles import PLAIN

AUDIT = AddNode("builder", "audit")
RETITLED = PLAIN.replace("Sort a message", "Sort mail")
FILES = {
    "bom": b"\xef\xbb\xbf" + PLAIN.encode(),
    "crlf": PLAIN.replace("\n", "\r\n").encode(),
    "mixed": PLAIN.replace("\n", "\r\n", 9).encode(),
    "latin-1": f"# coding: latin-1\n# é\n{PLAIN}".encode("latin-1"),
    "no final newline": PLAIN.rstrip().encode(),
    "form feed": PLAIN.replace("# Wiring", "\f\n# Wiring \u2028").encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_an_edit_keeps_every_other_byte(tmp_path, name):
    path = tmp_path / "a flow.py"
    path.write_bytes(FILES[name])
    document = Document.open(path)
    document.apply(AddNode("builder", "again", "read"))
    document.save()
    lines = path.read_bytes().splitlines(keepends=True)
    assert (
        b"".join(line for line in lines if b"again" not in line) == FILES[name] != b"".join(lines)
    )


@pytest.mark.parametrize("name", FILES)
def test_undoing_saved_changes_gives_the_first_bytes(tmp_path, name):
    path = tmp_path / "flow.py"
    path.write_bytes(FILES[name])
    document = Document.open(path)
    document.replace_text("x = 1")
    document.save()
    document.undo()
    document.save()
    assert path.read_bytes() == FILES[name]


def test_a_name_that_the_coding_cannot_hold_is_not_saved(tmp_path):
    (path := tmp_path / "flow.py").write_bytes(FILES["latin-1"])
    document = Document.open(path)
    document.apply(AddNode("builder", "审核"))
    with pytest.raises(FileError, match="coding line"):
        document.save()
    assert path.read_bytes() == FILES["latin-1"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_a_link_and_permissions(tmp_path):
    real, link = tmp_path / "real.py", tmp_path / "link.py"
    real.write_text(PLAIN)
    real.chmod(0o750)
    link.symlink_to(real)
    document = Document.open(link)
    document.apply(AUDIT)
    document.save()
    assert link.is_symlink()
    assert "audit" in real.read_text()
    assert stat.S_IMODE(real.stat().st_mode) == 0o750
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_failed_save_of_several_files_leaves_them_all(tmp_path):
    (first := tmp_path / "first.py").write_bytes(b"old")
    with pytest.raises(FileError):
        write_together({first: b"new", first / "second.py": b"new"})
    assert first.read_bytes() == b"old"


def test_a_new_document_does_not_replace_a_file(tmp_path):
    document = Document.new(tmp_path / "flow.py")
    assert document.dirty
    document.path.write_text(PLAIN)
    with pytest.raises(ChangedOnDisk):
        document.save()
    document.save_as(tmp_path / "other.py")
    assert (tmp_path / "flow.py").read_text() == PLAIN
    assert (document.path.read_text(), document.dirty) == (document.text, False)


def test_a_change_on_disk_is_merged_and_never_overwritten(tmp_path):
    document = opened(tmp_path, PLAIN)
    document.apply(AUDIT)
    document.path.write_text(RETITLED)
    with pytest.raises(ChangedOnDisk):
        document.save()
    assert document.sync()
    document.save()
    assert "Sort mail" in document.path.read_text()
    assert "audit" in document.path.read_text()
    assert not document.sync()


def test_changes_to_the_same_line_are_left_to_the_user(tmp_path):
    document, mine = opened(tmp_path, PLAIN), PLAIN.replace("Sort a message", "Mine")
    document.replace_text(mine)
    document.path.write_text(RETITLED)
    with pytest.raises(MergeConflict):
        document.sync()
    document.reload()
    assert (document.text, document.dirty) == (RETITLED, False)
    document.undo()
    assert document.text == mine


def test_recovered_text_is_merged_with_what_changed_since(tmp_path):
    crashed = opened(tmp_path, PLAIN)
    crashed.apply(AUDIT)
    document = opened(tmp_path, RETITLED)
    document.restore(crashed.unsaved, {crashed.path: PLAIN})
    assert document.text == crashed.text.replace("Sort a message", "Sort mail")


def test_recovered_text_that_clashes_is_not_saved_over_the_change(tmp_path):
    document, mine = opened(tmp_path, RETITLED), PLAIN.replace("Sort a message", "Mine")
    document.restore({document.path: mine}, {document.path: PLAIN})
    assert document.text == mine
    with pytest.raises(ChangedOnDisk):
        document.save()


def test_a_syntax_error_keeps_the_last_graphs_and_stops_edits(tmp_path):
    document = opened(tmp_path, PLAIN)
    graphs = document.graphs
    document.replace_text(PLAIN + "de")
    document.replace_text(PLAIN + "def", join=True)
    assert document.error.line == PLAIN.count("\n") + 1
    assert document.graphs[0].topology == graphs[0].topology
    with pytest.raises(EditRefused, match="Syntax error"):
        document.apply(AUDIT)
    document.undo()
    assert (document.text, document.error, document.dirty) == (PLAIN, None, False)


def test_a_missing_or_binary_file_gets_a_message(tmp_path):
    with pytest.raises(ReadError, match="does not exist"):
        Document.open(tmp_path / "flow.py")
    (tmp_path / "flow.py").write_bytes(PLAIN.encode("utf-16"))
    with pytest.raises(ReadError, match="UTF-8"):
        Document.open(tmp_path / "flow.py")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no such pipes")
def test_saving_does_not_replace_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(FileError, match="not a file"):
        Document.new(tmp_path / "flow.py").save_as(tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()
