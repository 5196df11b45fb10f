import ast
import random
from pathlib import Path

import pytest

from edgewise_codegen.model import ReadError
from edgewise_codegen.read.sources import parse

TEXT = '''\
"""A module."""
import os; import re

@first(1)
@second
async def f(a, /, b=1, *c, d: int, **e) -> "T":
    global x
    return {**e, "é": f"{a!r:>{b}} and {[n async for n in c if n]}"}

class C(Base, total=False):
    x: int = 1
    def m(self):
        match self:
            case C(x=None) | {"a": [1, *rest]}: pass
try:
    y = f"""one
    {x}"""
except* E as e:
    pass
# A comment.
z = (lambda q=2: q,
     None)
print(z)
print(z)
'''
LINES = [*TEXT.split("\n"), '"""', "(", ")", "else:", "    more()", "z = \\", "pass"]


def dumped(tree):
    return ast.dump(tree, include_attributes=True)


@pytest.mark.parametrize("seed", range(3))
def test_an_edited_text_gets_the_tree_of_a_whole_parse_and_the_old_tree_stays(seed):
    pick, path = random.Random(seed), Path("flow.py")
    old = parse(path, TEXT)
    for _ in range(150):
        lines = TEXT.split("\n")
        for _ in range(pick.choice([1, 1, 2])):
            at = pick.randrange(len(lines))
            lines[at : at + pick.randrange(2)] = pick.sample(LINES, pick.randrange(2))
        text = "\n".join(lines)
        try:
            wanted = dumped(ast.parse(text))
        except SyntaxError:
            with pytest.raises(ReadError):
                parse(path, text, old)
        else:
            assert dumped(parse(path, text, old).tree) == wanted
    assert dumped(old.tree) == dumped(ast.parse(TEXT))


def test_a_long_text_gets_the_tree_and_the_errors_of_a_whole_parse():
    text = (TEXT * 20 + 'prompt = """\n' + "A line of prose.\n" * 2000 + '"""\n') * 3
    assert dumped(parse(Path("flow.py"), text).tree) == dumped(ast.parse(text))
    with pytest.raises(ReadError) as caught:
        parse(Path("flow.py"), f"{text}x = = 1\n{text}")
    assert caught.value.line == text.count("\n") + 1
