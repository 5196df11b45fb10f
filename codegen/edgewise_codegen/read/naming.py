"""Decides which builders are the file's graphs, and what each is called."""

import ast
from collections import Counter
from collections.abc import Hashable
from itertools import chain, count
from typing import NamedTuple

from edgewise_codegen.model import Site, Source
from edgewise_codegen.read.frames import Frame
from edgewise_codegen.read.values import Builder, Compiled, Const, Items, Lazy, Table, Value


class Names(NamedTuple):
    """`site` is where the graph begins in its file."""

    id: str
    site: Site
    compiled: tuple[str, ...] = ()
    factories: tuple[str, ...] = ()


class Naming:
    """A factory that is called twice makes two builders. They are one graph if wired alike."""

    def __init__(self, module: Frame, callers: dict[str, set[str]]) -> None:
        by_call: dict[ast.AST, list[Builder]] = {}
        starts: dict[Builder, Site] = {}
        for builder in module.world.builders:
            if site := _start(builder, module.source):
                starts[builder] = site
                by_call.setdefault(site.node, []).append(builder)
        self._same: dict[Builder, Builder] = {}
        for builders in by_call.values():
            self._same.update(_group(builders))
        self.builders = sorted(
            dict.fromkeys(self._same.values()), key=lambda builder: starts[builder].node.lineno
        )

        compiled: dict[Builder, list[str]] = {builder: [] for builder in self.builders}
        for name, value in module.names.items():
            value = value.result if type(value) is Lazy else value
            if type(value) is Compiled and value.builder in self._same:
                compiled[self._same[value.builder]].append(name)
        factories: dict[Builder, list[str]] = {builder: [] for builder in self.builders}
        for builder, chosen in self._same.items():
            factories[chosen] += [function.name for function in builder.stack]
        for names in factories.values():
            names += sorted({caller for name in names for caller in callers.get(name, ())})
        self._names = {
            builder: Names(
                id_,
                starts[builder],
                tuple(compiled[builder]),
                tuple(dict.fromkeys(factories[builder])),
            )
            for builder, id_ in zip(self.builders, _ids(self.builders), strict=True)
        }

    def representative(self, builder: Builder) -> Builder:
        return self._same.get(builder, builder)

    def names(self, builder: Builder) -> Names:
        """A subgraph from another file gets an id that no other graph of this reading has."""
        if builder not in self._names:
            site, plain = builder.creation.arguments.site, _variable(builder)
            taken = {names.id for names in self._names.values()}
            qualified = f"{site.source.path.stem}.{plain}"
            candidates = chain((plain, qualified), (f"{qualified}#{n}" for n in count(2)))
            self._names[builder] = Names(next(c for c in candidates if c not in taken), site)
        return self._names[builder]


def _start(builder: Builder, source: Source) -> Site | None:
    """Where a file creates a builder or, for one that is made elsewhere, first adds to it."""
    sites = (w.arguments.site for w in (builder.creation, *builder.wires) if w.method != "compile")
    return next((site for site in sites if site.source is source), None)


def _group(builders: list[Builder]) -> dict[Builder, Builder]:
    if len(builders) == 1:
        return {builders[0]: builders[0]}
    shapes = {builder: _shape(builder) for builder in builders}
    first: dict[Hashable, Builder] = {}
    for builder in sorted(builders, key=lambda builder: not _is_compiled(builder)):
        first.setdefault(shapes[builder], builder)
    # One that is only the start of another, or a vaguer reading of it, is no graph of its own.
    best = max(first.values(), key=lambda b: (_is_compiled(b), _is_sure(b), len(b.wires)))
    return {
        builder: chosen if _is_compiled(chosen) and _is_sure(chosen) else best
        for builder in builders
        for chosen in [first[shapes[builder]]]
    }


def _is_compiled(builder: Builder) -> bool:
    return any(wire.method == "compile" for wire in reversed(builder.wires))


def _is_sure(builder: Builder) -> bool:
    return not any(wire.guard for wire in builder.wires if wire.method != "compile")


def _shape(builder: Builder) -> Hashable:
    return tuple(
        (wire.arguments.site.node, bool(wire.guard), *map(_constants, wire.arguments.args))
        for wire in builder.wires
        if wire.method != "compile"
    )


def _constants(value: Value, nested: bool = False) -> Hashable:
    match value:
        case Const():
            return value.value
        case Items(items) if not nested:
            return tuple(_constants(item, True) for item in items)
        case Table(entries) if not nested:
            return tuple((key, _constants(entry[1], True)) for key, entry in entries.items())
        case _:
            return None


def _variable(builder: Builder) -> str:
    site = builder.creation.arguments.site
    match site.statement:
        case ast.Assign([target, *_]) | ast.AnnAssign(target):
            if isinstance(target, ast.Name | ast.Attribute):
                return target.id if isinstance(target, ast.Name) else target.attr
    return getattr(site.scope, "name", "graph")


def _qualified(builder: Builder) -> str:
    if not builder.stack:
        return _variable(builder)
    function = builder.stack[-1]
    owner = [function.owner.node.name] if function.owner else []
    return ".".join(dict.fromkeys([*owner, function.name, _variable(builder)]))


def _ids(builders: list[Builder]) -> list[str]:
    plain = Counter(map(_variable, builders))
    seen: Counter[str] = Counter()
    ids = []
    for builder in builders:
        name = _variable(builder) if plain[_variable(builder)] == 1 else _qualified(builder)
        seen[name] += 1
        ids.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return ids
