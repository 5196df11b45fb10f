"""What the source shows about a key with a reducer: its start, and what the reducer changes."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.items import keyword_of
from edgewise_codegen.model import FunctionNode, Graph, KeyCode, Site

_MUTATORS = frozenset(
    {"add", "append", "appendleft", "clear", "difference_update", "discard", "extend", "insert"}
    | {"pop", "popitem", "popleft", "remove", "reverse", "setdefault", "sort", "subtract", "update"}
)
_ONLY_READ = frozenset(
    {"add_messages", "append", "copy", "deepcopy", "dict", "enumerate", "isinstance", "len", "list"}
    | {"max", "merge", "min", "set", "sorted", "str", "sum", "tuple", "zip"}
)
_IN_PLACE_OPERATORS = ("operator.iadd", "operator.iconcat", "operator.ior")
_EMPTY = {"list": "[]", "dict": "{}", "int": "0", "float": "0.0", "str": "''", "bool": "False"}
_ALIASES = {"sequence": "list", "mapping": "dict"}


class ReducedKey(NamedTuple):
    """A key with a reducer, as written: `Annotated[type, reducer, *later]`."""

    name: str
    code: KeyCode
    reducer: Site

    @property
    def type(self) -> ast.expr:
        type = self.code.annotated[0][0]
        while isinstance(type, ast.Subscript) and "Required" in ast.unparse(type.value):
            type = type.slice
        return type

    @property
    def later(self) -> list[ast.expr]:
        """With those of any `Annotated` around the one that has the reducer."""
        marks = self._marks
        return marks[marks.index(self.reducer.node) + 1 :]  # type: ignore[arg-type]

    @property
    def _marks(self) -> list[ast.expr]:
        return [mark for items in self.code.annotated for mark in items[1:]]

    @property
    def kind(self) -> str:
        """The type without its parameters: `list` for `List[str]` and for `Sequence[str]`."""
        base = self.type.value if isinstance(self.type, ast.Subscript) else self.type
        name = (syntax.last_name(base) or "union").lower()
        return _ALIASES.get(name, name)

    @property
    def start(self) -> str | None:
        """Source for a function that gives the key's default, unless that is an empty one."""
        given = [self.code.default, *filter(_is_field, reversed(self._marks))]
        return next(filter(None, map(self._start, given)), None)

    def _start(self, value: ast.expr | None) -> str | None:
        if isinstance(value, ast.Call) and _is_field(value):
            if factory := keyword_of(value, "default_factory"):
                text = ast.unparse(factory.value)
                return None if text == self.kind else text
            given = keyword_of(value, "default")
            value = given.value if given else next(iter(value.args), None)
        if not value or ast.unparse(value) in ("None", "...", _EMPTY.get(self.kind)):
            return None
        # A lambda cannot see the names of the class that it is in.
        site = self.code.site
        block = syntax.block_of(site.source, site.statement) if site else []
        own = {
            name
            for each in block
            if site and each.lineno < site.node.lineno
            for name in syntax.bound_by(each)
        }
        used = sorted(own & {name.id for name in syntax.free_names(value)})
        return f"lambda{','.join(f' {name}={name}' for name in used)}: {ast.unparse(value)}"

    @property
    def takes_two(self) -> bool:
        """LangGraph refuses a reducer unless it finds exactly two parameters in its signature."""
        function = self.code.reducer_function and self.code.reducer_function.node
        if not isinstance(function, FunctionNode):
            return not (self.code.reducer_name or "").startswith("builtins.")
        positional = (*function.args.posonlyargs, *function.args.args)
        return sum(parameter.arg not in ("self", "cls") for parameter in positional) == 2

    def mutates(self, or_might: bool = False) -> bool:
        """Whether the reducer changes its first argument in place, or hands it to unknown code."""
        if self.code.reducer_name in _IN_PLACE_OPERATORS:
            return True
        function = self.code.reducer_function and self.code.reducer_function.node
        old = isinstance(function, FunctionNode) and syntax.state_parameter(function)
        if not function or not old or self.kind in ("int", "float", "str", "bool"):
            return False
        names, nodes = {old.arg}, list(ast.walk(function))
        for node in nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign) and _is_part(node.value, names):
                names.update(syntax.bound_by(node))
        return any(_changes(node, names) or (or_might and _lends(node, names)) for node in nodes)


def _is_field(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and syntax.last_name(node.func) in ("field", "Field")


def _is_part(node: ast.expr | None, names: set[str]) -> bool:
    """Whether an expression may give one of these variables, or something inside it."""
    match node:
        case ast.Name(id=name):
            return name in names
        case ast.Subscript(slice=ast.Slice()):
            return False
        case (
            ast.Subscript(value=whole)
            | ast.Attribute(value=whole)
            | ast.Call(func=ast.Attribute(value=whole, attr="get"))
        ):
            return _is_part(whole, names)
        case ast.BoolOp(values=options):
            return any(_is_part(option, names) for option in options)
        case ast.IfExp():
            return _is_part(node.body, names) or _is_part(node.orelse, names)
    return False


def _changes(node: ast.AST, names: set[str]) -> bool:
    match node:
        case ast.AugAssign(target=subject):
            pass
        case ast.Subscript(value=subject, ctx=ast.Store() | ast.Del()):
            pass
        case ast.Attribute(value=subject, attr=attr, ctx=ctx):
            if attr not in _MUTATORS and isinstance(ctx, ast.Load):
                return False
        case _:
            return False
    return _is_part(subject, names)


def _lends(node: ast.AST, names: set[str]) -> bool:
    if not isinstance(node, ast.Call) or syntax.last_name(node.func) in _ONLY_READ:
        return False
    return any(_is_part(given, names) for given in (*node.args, *(k.value for k in node.keywords)))


def reduced_keys(graph: Graph) -> Iterator[ReducedKey]:
    """Those of the state, and of the schemas of the input, the output and the nodes."""
    assert graph.code
    for schema in (graph.code.state, *graph.code.other_schemas):
        for name, code in schema.keys.items():
            if code.reducer:
                yield ReducedKey(name, code, code.reducer)
