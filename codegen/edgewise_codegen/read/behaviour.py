"""What a node or a router does, from all that its function may return."""

from dataclasses import dataclass, field

from edgewise.graph.topology import END
from edgewise_codegen.model import Site, Write
from edgewise_codegen.read.calls import enter
from edgewise_codegen.read.classes import attribute
from edgewise_codegen.read.frames import World
from edgewise_codegen.read.imports import engine_name
from edgewise_codegen.read.values import (
    INPUT,
    UNKNOWN,
    Arguments,
    Builder,
    Class,
    Compiled,
    Const,
    External,
    Function,
    Guard,
    Instance,
    Items,
    Made,
    Table,
    Value,
    force,
    members,
    options,
    text_of,
)

_ROLES = {"ToolNode": "tool", "prompt_node": "prompt"}
_INJECTED = ("config", "runtime", "writer", "store")


@dataclass(slots=True)
class Jump:
    """A name that code goes to. `send` if by a `Send`, `parent` if in the enclosing graph."""

    name: Const
    send: bool = False
    parent: bool = False


@dataclass(slots=True)
class Behaviour:
    """`lost` means that some jump's target is unknown; `understood`, that all else is known too."""

    function: Function | None = None
    plain: bool = False
    understood: bool = True
    lost: bool = False
    single: bool = True
    may_stop: bool = True
    role: str = "function"
    subgraph: Builder | None = None
    jumps: list[Jump] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    always_goes: str | None = None


def function_of(world: World, value: Value) -> tuple[Function | None, bool]:
    """The function behind a callable, and whether it is called with nothing in between."""
    match value:
        case Function():
            return value, not value.decorated
        case Instance() if type(method := attribute(world, value, "__call__")) is Function:
            return method, not method.decorated
        case Made(maker, args, keywords) if engine_name(maker) not in _ROLES:
            given = force(args[0] if args else keywords.get("func", UNKNOWN))
            return (given if type(given) is Function else None), False
    return None, False


def _returns(world: World, value: Value, behaviour: Behaviour) -> list[Value]:
    function, plain = function_of(world, value)
    if function is None:
        return [UNKNOWN]
    behaviour.function, behaviour.plain = function, plain
    before = world.guards, world.stack, world.in_body
    world.guards, world.stack, world.in_body = (Guard(function.site),), (), True
    world.may_stop = world.asks = False
    # The engine fills `config` and its like by name, and leaves other parameters their defaults.
    given = {name: UNKNOWN for name in function.defaults if name in _INJECTED}
    try:
        found = options(enter(world, function, Arguments([INPUT], given, function.site)))
    except RecursionError:
        found = [UNKNOWN]
    finally:
        world.guards, world.stack, world.in_body = before
    behaviour.may_stop = world.may_stop or not plain
    if world.asks:
        behaviour.role = "person"
    return found


def node_behaviour(world: World, action: Value) -> Behaviour:
    behaviour = Behaviour()
    choices = options(action)
    match choices:
        case [Compiled(builder) | (Builder() as builder)]:
            return Behaviour(role="subgraph", subgraph=builder)
        case [Made(maker, site=site)] if (name := engine_name(maker)) in _ROLES:
            # A tool may answer with a Command of its own, so a ToolNode is never understood.
            writes = [Write("messages", site, False)] if name == "ToolNode" else []
            return Behaviour(role=_ROLES[name], understood=name != "ToolNode", writes=writes)
    results = [result for choice in choices for result in _returns(world, choice, behaviour)]
    outcomes = [_outcome(behaviour, result) for result in results]
    keys = set.intersection(*(keys for keys, _ in outcomes))
    behaviour.writes = [Write(w.key, w.site, w.key in keys) for w in behaviour.writes]
    if len(targets := {target for _, target in outcomes}) == 1:
        behaviour.always_goes = targets.pop()
    behaviour.plain &= len(choices) == 1
    if behaviour.role == "function" and (function := behaviour.function):
        text = function.closure.outline.text(function.node)
        if "invoke(" in text or "completions." in text:
            behaviour.role = "prompt"
        elif "call_tool(" in text:
            behaviour.role = "tool"
        elif "httpx." in text or "requests." in text or "urlopen(" in text:
            behaviour.role = "http"
    return behaviour


def _outcome(behaviour: Behaviour, result: Value) -> tuple[set[str], str | None]:
    """Note one return's writes and jumps. Gives the keys that it surely writes, and its goto."""
    match result:
        case Table():
            return _update(behaviour, result), None
        case Made(maker, _, keywords) if engine_name(maker) == "Command":
            parent = "graph" in keywords and not _is_none(keywords["graph"])
            behaviour.may_stop |= parent
            behaviour.understood &= "**" not in keywords
            behaviour.lost |= "**" in keywords and "goto" not in keywords
            updates = [] if parent or "update" not in keywords else options(keywords["update"])
            written = [_update(behaviour, update) for update in updates]
            goto = keywords.get("goto", Items([], ()))
            _jumps(behaviour, goto, parent)
            return set.intersection(*written or [set()]), None if parent else text_of(goto)
        case Items():
            for item in members(result):
                if type(item) is Made:
                    _outcome(behaviour, item)
                else:
                    behaviour.understood = False
        case Made(maker) if engine_name(maker) == "Send":
            _jumps(behaviour, result)
        case Instance() | Const():
            pass
        case _:
            behaviour.understood &= result is INPUT
    return set(), None


def _is_none(value: Value) -> bool:
    return type(known := force(value)) is Const and known.value is None


def _update(behaviour: Behaviour, update: Value) -> set[str]:
    if type(update) is not Table:
        return set()
    sure = set()
    for name, (key, _) in update.entries.items():
        site: Site | None = key.use or key.literal
        if isinstance(name, str) and site:
            behaviour.writes.append(Write(name, site, False))
            if name not in update.maybe:
                sure.add(name)
    return sure


def _jumps(behaviour: Behaviour, value: Value, parent: bool = False) -> None:
    for member in members(value):
        send = type(member) is Made and engine_name(member.maker) == "Send"
        names = [member]
        if type(member) is Made and send:
            behaviour.single = False
            names = options(member.args[0] if member.args else member.keywords.get("node", UNKNOWN))
        for name in names:
            if type(name) is not Const:
                behaviour.understood = False
                behaviour.lost |= not parent
            elif name.value is not None:
                behaviour.jumps.append(Jump(name, send, parent))


def router_behaviour(world: World, path: Value) -> Behaviour:
    behaviour = Behaviour()
    choices = options(path)
    for choice in choices:
        match choice:
            case External(name) if engine_name(name) == "tools_condition":
                results: list[Value] = [Const("tools"), Const(END)]
            case Made(maker, args, keywords) if engine_name(maker) == "match_router":
                given = [
                    *args[1:2],
                    *(keywords[k] for k in ("candidates", "fallback") if k in keywords),
                ]
                results = [name for value in given for name in members(value)]
            case _:
                results = _returns(world, choice, behaviour)
        for result in results:
            behaviour.single &= type(result) is Const
            _jumps(behaviour, result)
    behaviour.plain &= len(choices) == 1
    return behaviour


def callable_name(value: Value) -> str | None:
    """The name that an engine gives to a node or router that is added without one."""
    match force(value):
        case Function() as function:
            return (function.wraps or function).name
        case Instance(of) | (Class() as of):
            return of.node.name
        case External(name):
            return name.rpartition(".")[2]
        case Compiled(builder):
            compiles = [wire for wire in builder.wires if wire.method == "compile"]
            return text_of(compiles[-1].arguments.keywords.get("name", Const("LangGraph")))
        case Made(_, _, keywords) if "name" in keywords:
            return text_of(keywords["name"])
        case Made(maker) if engine_name(maker) == "ToolNode":
            return "tools"
        case Made(maker, [first, *_]) if engine_name(maker) == "prompt_node":
            return text_of(first)
        case Made(maker) if engine_name(maker) == "match_router":
            return "match_router"
        case Made(maker, [first, *_]) if maker.endswith((".RunnableLambda", ".RunnableCallable")):
            return callable_name(first)
        case _:
            return None
