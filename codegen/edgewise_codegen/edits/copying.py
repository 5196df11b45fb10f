"""Some nodes of a graph as a module of their own, which is what the clipboard holds."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator

from edgewise.graph.topology import END, START, Edge
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.dependencies import Imported, Namespace, top_level_text
from edgewise_codegen.edits.functions import numbered
from edgewise_codegen.edits.imports import Imports, engine_home, module_name
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.edits.patch import Patch, gap, wrappable
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.style import Style
from edgewise_codegen.edits.wiring import Excerpt
from edgewise_codegen.model import Definition, Source

_SEED = '"""Nodes copied from a graph."""\n\npass\n'
_STATE_HEADS = {
    "typeddict": ("class {}(TypedDict, total=False):", "typing", "TypedDict"),
    "dataclass": ("@dataclass\nclass {}:", "dataclasses", "dataclass"),
    "pydantic": ("class {}(BaseModel):", "pydantic", "BaseModel"),
}


def copy_nodes(step: Step, nodes: Collection[str]) -> str:
    """A module that builds just these nodes, with the functions, imports and keys they need."""
    if not nodes:
        raise EditRefused("Select the nodes to copy.")
    excerpt = standalone(step, nodes)
    creation = step.code.creation
    origin = step.patch(creation.site)
    schema = creation.arguments.get("state_schema")
    own_class = step.code.state.site is not None and step.code.state.kind in _STATE_HEADS
    state = (schema.id if isinstance(schema, ast.Name) else "State") if own_class else None
    expressions = [expression for _, expression in excerpt.expressions()]
    expressions += [schema] if schema and not state else []
    space, skipped = _namespace(step, excerpt), [state] if state else []
    needed = space.closure((n.id for e in expressions for n in syntax.free_names(e)), skipped)
    _check_movable(step, excerpt, space, needed)

    imports: list[Imported] = []
    pieces = []
    early: list[str] = []
    if state:
        text, early = _state_class(step, state, _keys_used(step, excerpt, space, needed), imports)
        early = space.closure(early, skipped)
        pieces += [*top_level_text(origin, space.statements(early)), text]
    written = set(space.statements(early))
    rest = [statement for statement in space.statements(needed) if statement not in written]
    pieces += top_level_text(origin, rest)
    imports += [one for name in (*early, *needed) for one in space.imports.get(name, ())]

    def spell(node: str) -> str:
        name = {START: "START", END: "END"}.get(node)
        return _engine_name(step, name, imports) if name else origin.style.string(node)

    builder, graph = (numbered(name, needed) for name in ("builder", "graph"))
    schema_text = state or (origin.style.expression(schema) if schema else "dict")
    lines = [f"{builder} = {_engine_name(step, 'StateGraph', imports)}({schema_text})"]
    lines += [f"{builder}.{call}" for call in excerpt.node_calls(spell, origin.style)]
    lines += ["", *(f"{builder}.{call}" for call in excerpt.edge_calls(spell, origin.style))]
    pieces.append(wrappable("\n".join([*lines, "", f"{graph} = {builder}.compile()"])))
    return _module(origin, imports, pieces)


def standalone(step: Step, nodes: Collection[str]) -> Excerpt:
    """The nodes with an edge from START to those that begin the part, and to END from its ends."""
    chosen = {name for name in nodes if step.node(name)}
    names = {name: name for name in step.code.nodes if name in chosen}
    edges = step.graph.topology.edges
    inside = {edge for edge in edges if edge.source in names and edge.target in names}
    entered = [edge.target for edge in edges if edge.source not in names and edge.target in names]
    reached = {edge.target for edge in inside}
    first = [name for name in names if name not in reached]
    routed = {router.source for router in step.graph.topology.routers}
    onward = routed.union(e.source for e in edges if e in inside or e.kind in ("goto", "send"))
    extra = [Edge(START, name) for name in first or entered[:1] or list(names)[:1]]
    extra += [Edge(name, END) for name in names if name not in onward]
    return Excerpt(step, names, extra=extra)


def _namespace(step: Step, excerpt: Excerpt) -> Namespace:
    """The module's names, and those of the functions that the calls are made in."""
    source = step.code.creation.site.source
    space = Namespace(source, source.tree.body)
    for scope in {site.scope for site, _ in excerpt.expressions()}:
        if isinstance(scope, Definition):
            inner = Namespace(source, scope.body)
            space.makers.update(inner.makers)
            space.imports.update(inner.imports)
    return space


def _check_movable(step: Step, excerpt: Excerpt, space: Namespace, needed: list[str]) -> None:
    nested = [n for n in needed if any(s.col_offset for s in space.makers.get(n, ()))]
    indirect = set[str]().union(*map(space.uses, nested))
    for site, expression in excerpt.expressions():
        if site.source is not step.code.creation.site.source:
            raise EditRefused(f"This part is wired in another file ({where(site)}).")
        if site.scope is None:
            continue
        direct = {name.id for name in syntax.free_names(expression)}
        for parameter in syntax.parameters(site.scope):
            if parameter.arg in direct or parameter.arg in indirect:
                raise EditRefused(
                    f"The code at {where(site)} needs `{parameter.arg}`, which exists only inside "
                    f"{getattr(site.scope, 'name', 'its function')}, so it cannot be copied out."
                )


def _keys_used(step: Step, excerpt: Excerpt, space: Namespace, needed: list[str]) -> list[str]:
    code = step.code
    parts = [code.nodes[name] for name in excerpt.names]
    functions = [part.function for part in parts]
    functions += [c.function for r, c in code.routers.items() if r.source in excerpt.names]
    trees: list[ast.AST] = [*space.statements(needed), *(f.node for f in functions if f)]
    words = set(re.findall(r"\w+", "\n".join(map(ast.unparse, dict.fromkeys(trees)))))
    words.update(write.key for part in parts for write in part.writes)
    everything = any(part.function is None for part in parts)
    return [key for key in code.state.keys if everything or key in words]


def _state_class(
    step: Step, name: str, keys: list[str], imports: list[Imported]
) -> tuple[str, list[str]]:
    """A class with just these keys, and the names that it needs from the graph's own file."""
    head, module, base = _STATE_HEADS[step.code.state.kind]
    imports.append(Imported(module, base, base))
    home = step.code.creation.site
    style, lines, needed = step.patch(home).style, [], list[str]()
    for key in keys:
        site = step.code.state.keys[key].site
        if site is None:
            imports += [Imported("typing", one, one) for one in ("Annotated", "Any")]
            lines.append(
                f"{key}: Annotated[list[Any], {_engine_name(step, 'add_messages', imports)}]"
            )
            continue
        lines.append(_declaration(site.node, style))
        names = [found.id for found in syntax.free_names(site.node) if found.id != key]
        if site.source is home.source:
            needed += names
        else:
            imports += _imports_from(site.source, names)
    body = "".join(f"\n{style.indent}{wrappable(line)}" for line in lines or ["pass"])
    return head.format(name) + body, needed


def _declaration(statement: ast.AST, style: Style) -> str:
    """A key's `name: type = default` on one line."""
    assert isinstance(statement, ast.AnnAssign)
    default = f" = {style.expression(statement.value)}" if statement.value else ""
    return f"{ast.unparse(statement.target)}: {style.expression(statement.annotation)}{default}"


def _imports_from(source: Source, names: Iterable[str]) -> Iterator[Imported]:
    space = Namespace(source, source.tree.body)
    for name in names:
        if name in space.imports:
            yield from space.imports[name]
        elif name in space.makers:
            yield Imported(module_name(source.path), name, name)


def _engine_name(step: Step, name: str, imports: list[Imported]) -> str:
    imports.append(Imported(engine_home(name, step.graph.dialect), name, name))
    return name


def _module(origin: Patch, imports: list[Imported], pieces: list[str]) -> str:
    seed = Source(origin.source.path, _SEED, ast.parse(_SEED))
    patch = Patch(seed, origin.style)
    writer = Imports(patch)
    for one in {one.local: one for one in imports}.values():
        writer.need(one.module, one.name, 1, preferred=one.local)
    writer.write()
    start = _SEED.index("pass")
    spacing = 2 if pieces[0].startswith(("class ", "def ", "async ", "@", "#")) else 1
    patch.splice(start, len(_SEED), gap(spacing) + gap(2).join(piece + "\n" for piece in pieces))
    return patch.render()
