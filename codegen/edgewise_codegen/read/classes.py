"""Attributes of modules, classes and their instances."""

import ast
from dataclasses import replace

from edgewise_codegen.read.frames import Frame, World
from edgewise_codegen.read.imports import external, module_attribute, module_frame
from edgewise_codegen.read.values import (
    UNKNOWN,
    Builder,
    Class,
    Compiled,
    Const,
    External,
    Function,
    Instance,
    Made,
    Method,
    Namespace,
    Super,
    Value,
    force,
    one_of,
    options,
)


def lineage(of: Class, last_base_first: bool = False) -> tuple[list[Class], list[str]]:
    """A class and its ancestors in the project, in Python's order, and the names of the others."""
    finished: list[Class] = []
    foreign: list[str] = []
    seen = {of}

    def visit(current: Class) -> None:
        for base in map(force, current.bases if last_base_first else reversed(current.bases)):
            match base:
                case Class() if base not in seen:
                    seen.add(base)
                    visit(base)
                case Class():
                    pass
                case External(name) | Made(name):
                    foreign.append(name)
                case _:
                    foreign.append("?")
        finished.append(current)

    visit(of)
    return finished[::-1], foreign[::-1]


def fields(of: Class) -> dict[str, tuple[Class, ast.AnnAssign]]:
    """The annotated names of a class, inherited ones first. A `TypedDict`'s last base wins."""
    classes, foreign = lineage(of)
    if len(classes) > 2 and any(name.endswith(".TypedDict") for name in foreign):
        classes = lineage(of, last_base_first=True)[0]
    return {
        statement.target.id: (owner, statement)
        for owner in reversed(classes)
        for statement in owner.node.body
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
    }


def is_dataclass(of: Class) -> bool:
    return any("dataclass" in ast.unparse(decorator) for decorator in of.node.decorator_list)


def enum_members(of: Class) -> dict[str, Value] | None:
    classes, foreign = lineage(of)
    if not any(name.startswith("enum.") for name in foreign):
        return None
    as_value = {"enum.StrEnum", "enum.IntEnum"}.intersection(foreign) or any(
        "__str__" in each.frame.names for each in classes
    )
    prefix = "" if as_value else f"{of.node.name}."
    found: dict[str, Value] = {}
    for name, value in of.frame.names.items():
        match force(value):
            case Const() as constant:
                found[name] = replace(constant, member=prefix + name)
            case Made("enum.auto"):
                automatic = name.lower() if "enum.StrEnum" in foreign else len(found) + 1
                found[name] = Const(automatic, member=prefix + name)
            case Function():
                pass
            case _:
                found[name] = UNKNOWN
    return found


def attribute(world: World, value: Value, name: str) -> Value:
    """`value.name` for one worked-out value. A property comes back as its bound function."""
    match value:
        case External():
            return external(f"{value.name}.{name}")
        case Namespace():
            return module_attribute(world, value, name)
        case Instance():
            if name in value.attributes:
                return value.attributes[name]
            found = _inherited(lineage(value.of)[0], name, value)
            unset = not value.defaults and type(found) is not Function and name in fields(value.of)
            return UNKNOWN if unset and _takes_fields(value.of) else found
        case Builder():
            return Method(value, name)
        case Function() if name == "__name__":
            return value.renamed or Const((value.wraps or value).name)
        case Class() if name == "__name__":
            return Const(value.node.name)
        case Class():
            return (enum_members(value) or {}).get(name) or _inherited(
                lineage(value)[0], name, value
            )
        case Super():
            own = value.instance.of if type(value.instance) is Instance else value.after
            order = lineage(own)[0]
            later = order[order.index(value.after) + 1 :] if value.after in order else []
            return _inherited(later, name, value.instance)
        case Const(member=str(member)) if name in ("name", "value"):
            short = member.rpartition(".")[2]
            return Const(short) if name == "name" else Const(value.value, value.literal)
        case Compiled() if name in ("builder", "name"):
            return value.builder if name == "builder" else value.name
        case _:
            return UNKNOWN


def set_attribute(world: World, owner: Value, name: str, value: Value) -> None:
    for option in options(owner):
        if type(option) is Instance:
            old = option.attributes.get(name) if world.doubt(option.guards) else None
            option.attributes[name] = one_of((old, value)) if old else value
        elif frame := _frame_of(world, option):
            old = frame.names.get(name) if world.guards else None
            frame.names[name] = one_of((old, value)) if old else value
        elif type(option) is Function and name == "__name__":
            option.renamed = value
        elif type(option) is Compiled and name == "name":
            option.name = value


def _frame_of(world: World, owner: Value) -> Frame | None:
    if type(owner) is Namespace and owner.path.suffix == ".py":
        return module_frame(world, owner.path)
    return owner.frame if type(owner) is Class else None


def _takes_fields(of: Class) -> bool:
    return is_dataclass(of) or any(not name.startswith("abc.") for name in lineage(of)[1])


def _inherited(classes: list[Class], name: str, through: Value) -> Value:
    found = next((c.frame.names[name] for c in classes if name in c.frame.names), UNKNOWN)
    if found is UNKNOWN and type(through) is Instance and through.builder:
        return Method(through.builder, name)
    if type(found) is not Function or found.binding == "staticmethod":
        return found
    if found.binding == "classmethod":
        return replace(found, args=(through.of if type(through) is Instance else through,))
    return replace(found, args=(through,)) if type(through) is Instance else found
