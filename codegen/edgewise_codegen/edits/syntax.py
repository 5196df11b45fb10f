"""Questions about a syntax tree: what holds a node, and where a name is bound and used."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter
from weakref import WeakKeyDictionary

from edgewise_codegen.model import Definition, FunctionNode, Site, Source

Import = ast.Import | ast.ImportFrom
_LEAVES = frozenset((ast.Name, ast.Constant, ast.Load, ast.Store, int, str, type(None)))
_END = attrgetter("end_lineno")
_WORD = re.compile(r"\w+")

# An index of a file's words costs about as much as this many searches of its text.
_SEARCHES_PER_INDEX = 200
_SEARCHES: WeakKeyDictionary[Source, int] = WeakKeyDictionary()
_INDEXES: WeakKeyDictionary[Source, dict[str, list[ast.stmt]]] = WeakKeyDictionary()


def first_line(statement: ast.stmt) -> int:
    """A statement's first line, counting its decorators."""
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return decorators[0].lineno if decorators else statement.lineno


def last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def top_statement(source: Source, line: int) -> ast.stmt:
    """The first top-level statement that ends on or after `line`, else the last."""
    body = source.tree.body
    return body[min(bisect_left(body, line, key=_END), len(body) - 1)]


def ancestors(source: Source, node: ast.stmt | ast.expr) -> list[ast.AST]:
    """What holds `node`, from its parent out to the module."""

    def search(parent: ast.AST) -> list[ast.AST] | None:
        for child in _children_on(parent, node.lineno):
            if child is node:
                return [parent]
            if found := search(child):
                return [*found, parent]
        return None

    return search(source.tree) or []


def _children_on(parent: ast.AST, line: int) -> Iterator[ast.AST]:
    """A node's children, without the statements that do not reach a line."""
    for _, value in ast.iter_fields(parent):
        if isinstance(value, ast.AST):
            yield value
        elif type(value) is list and value and isinstance(value[0], ast.stmt):
            index = bisect_left(value, line, key=_END)
            while index < len(value) and first_line(value[index]) <= line:
                yield value[index]
                index += 1
        elif type(value) is list:
            yield from (item for item in value if isinstance(item, ast.AST))


def compounds(*trees: ast.AST) -> list[ast.AST]:
    """As `ast.walk` without names and constants, at a quarter of its time."""
    found = list(trees)
    for node in found:
        for value in vars(node).values():
            if type(value) is list:
                found += [item for item in value if type(item) not in _LEAVES]
            elif type(value) not in _LEAVES and isinstance(value, ast.AST):
                found.append(value)
    return found


def block_of(source: Source, statement: ast.stmt) -> list[ast.stmt]:
    """The run of statements that `statement` is one of."""
    parent = ancestors(source, statement)[0]
    blocks = (getattr(parent, field, []) for field in ("body", "orelse", "finalbody"))
    return next(block for block in blocks if index_in(block, statement) >= 0)


def index_in(block: list[ast.stmt], statement: ast.stmt) -> int:
    """Where a statement is in a block, or -1. It is found by its line, as blocks can be long."""
    for index in range(bisect_left(block, statement.lineno, key=_END), len(block)):
        if block[index] is statement:
            return index
        if block[index].lineno > statement.lineno:
            break
    return -1


def last_name(node: ast.AST) -> str | None:
    """`c` for both `c` and `a.b.c`."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else None


def is_generic(node: ast.AST | None, name: str) -> bool:
    """Whether `node` is `name[...]`."""
    return isinstance(node, ast.Subscript) and last_name(node.value) == name


def strings_in(node: ast.expr) -> list[ast.Constant]:
    """A string itself, or the strings that are items of a list, tuple or set."""
    items = getattr(node, "elts", [node])
    return [item for item in items if type(item) is ast.Constant and type(item.value) is str]


def chain_root(node: ast.expr) -> ast.expr:
    """What a chain of method calls starts from."""
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        node = node.func.value
    return node


def local_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def bound_by(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds in its own scope."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
        case ast.alias():
            yield local_name(node)
        case ast.Name(ctx=ast.Store()):
            yield node.id
        case ast.Expr() | ast.Call() | ast.Return() | ast.Lambda() | ast.comprehension():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from bound_by(child)


def bound_from(at: Site, line: int) -> set[str]:
    """The names that the scope of `at` binds on `line` or later."""
    block = at.scope.body if isinstance(at.scope, Definition) else at.source.tree.body
    later = (s for s in block if type(s) is not ast.Expr and s.lineno >= line)
    return {name for statement in later for name in bound_by(statement)}


def parameters(function: FunctionNode) -> list[ast.arg]:
    spec = function.args
    every = (*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs, spec.kwarg)
    return list(filter(None, every))


def state_parameter(function: FunctionNode) -> ast.arg | None:
    for parameter in parameters(function):
        if parameter.arg not in ("self", "cls"):
            return parameter
    return None


def local_names(function: FunctionNode | None) -> set[str]:
    """The names that mean something else inside `function` than around it."""
    if function is None:
        return set()
    names = {parameter.arg for parameter in parameters(function)}
    if not isinstance(function, ast.Lambda):
        for statement in function.body:
            names.update(bound_by(statement))
        for statement in function.body:
            if isinstance(statement, ast.Global | ast.Nonlocal):
                names.difference_update(statement.names)
    return names


def free_names(node: ast.AST, hidden: frozenset[str] = frozenset()) -> Iterator[ast.Name]:
    """The names in `node` that belong to the scope around it."""
    if isinstance(node, ast.Name):
        if node.id not in hidden:
            yield node
        return
    inner: list[ast.AST] = []
    own: set[str] = set()
    if isinstance(node, FunctionNode):
        inner = [node.body] if isinstance(node, ast.Lambda) else list(node.body)
        own = local_names(node)
    elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        hidden |= {name for loop in node.generators for name in bound_by(loop.target)}
    elif isinstance(node, ast.ExceptHandler) and node.name:
        hidden |= {node.name}
    for child in ast.iter_child_nodes(node):
        if child not in inner:
            for name in free_names(child, hidden):
                if not (isinstance(node, ast.ClassDef) and isinstance(name.ctx, ast.Store)):
                    yield name
    hidden |= own
    for child in inner:
        yield from free_names(child, hidden)


def statements_with(source: Source, word: str) -> Iterator[ast.stmt]:
    """The top-level statements whose text holds `word`; much faster than walking the tree."""
    searches = _SEARCHES[source] = _SEARCHES.get(source, 0) + 1
    if searches > _SEARCHES_PER_INDEX and _WORD.fullmatch(word):
        return iter(_index_of(source).get(word, ()))
    return _search(source, word)


def _index_of(source: Source) -> dict[str, list[ast.stmt]]:
    if source not in _INDEXES:
        lines, index = source.text.split("\n"), dict[str, list[ast.stmt]]()
        for statement in source.tree.body:
            text = "\n".join(lines[first_line(statement) - 1 : last_line(statement)])
            for word in set(_WORD.findall(text)):
                index.setdefault(word, []).append(statement)
        _INDEXES[source] = index
    return _INDEXES[source]


def _search(source: Source, word: str) -> Iterator[ast.stmt]:
    # Looking behind only once the word is found keeps the search as fast as a plain one.
    return statements_matching(source, rf"{re.escape(word)}(?!\w)(?<!\w{re.escape(word)})")


def statements_matching(source: Source, pattern: str | re.Pattern[str]) -> Iterator[ast.stmt]:
    """The top-level statements in whose lines a match begins."""
    body, line, counted, index = source.tree.body, 1, 0, 0
    for match in re.finditer(pattern, source.text):
        line += source.text.count("\n", counted, match.start())
        counted = match.start()
        if index < len(body) and last_line(body[index]) < line:
            index = bisect_left(body, line, index, key=_END)
        while index < len(body) and first_line(body[index]) <= line:
            yield body[index]
            index += 1


def references(source: Source, name: str) -> Iterator[ast.Name]:
    """Where the module's own `name` is read or assigned."""
    for statement in statements_with(source, name):
        yield from (found for found in free_names(statement) if found.id == name)


def binding(source: Source, name: str) -> ast.stmt | None:
    """The first top-level statement that binds `name`."""
    return next((s for s in statements_with(source, name) if name in bound_by(s)), None)


def is_used(source: Source, name: str) -> bool:
    """Whether code, a quoted annotation or `__all__` refers to the module's own `name`."""
    if any(references(source, name)):
        return True
    word = re.compile(rf"\b{re.escape(name)}\b")
    for statement in statements_with(source, name):
        if "__all__" in bound_by(statement):
            return True
        for node in ast.walk(statement):
            annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
            if annotation and any(word.search(text) for text in _quoted_types(annotation)):
                return True
    return False


def _quoted_types(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not is_generic(node, "Literal"):
        for child in ast.iter_child_nodes(node):
            yield from _quoted_types(child)
