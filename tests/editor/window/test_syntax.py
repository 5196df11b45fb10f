import pytest

from edgewise_editor.panels.code.syntax import indent_unit, next_indent, spans

TEXT = 'a = "# no"  # """\nb = """one\ndef two\nthree""" + \'\'\'\nif\'\'\'\ndef f(): pass\n'


def test_any_window_of_lines_is_coloured_as_it_is_in_the_whole_file():
    whole = list(spans(TEXT, 0, 6))
    assert (2, 0, 7, "string") in whole
    assert (5, 0, 3, "keyword") in whole
    for first in range(6):
        assert list(spans(TEXT, first, 6)) == [span for span in whole if span.line >= first]


@pytest.mark.parametrize(
    ("line", "indent"),
    [
        ("def f():", "    "),
        ("    if a:  # why", "        "),
        ("    a = 'b:'", "    "),
        ("    a = 1  # note:", "    "),
        ("    return {", "        "),
        ("    return 1", ""),
        ("    returned = 1", "    "),
    ],
)
def test_the_next_line_is_indented_as_python_needs(line, indent):
    assert next_indent(line, "    ") == indent


def test_indentation_is_the_files_own():
    assert indent_unit("class A:\n\tpass\n") == "\t"
    assert indent_unit("def f():\n  pass\n") == "  "
    assert indent_unit("") == "    "
