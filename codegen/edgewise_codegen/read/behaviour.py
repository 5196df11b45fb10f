"""What a node or a router does, from all that its function may return."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile

from edgewise.graph.topology import END, label_text
from edgewise.nodes.faults import NodeFileError
from edgewise.nodes.location import written_fields
from edgewise_codegen.model import UNWRAPPED, Prompt, Site, Wrapping, Write
from edgewise_codegen.read.callables import function_of, results_of
from edgewise_codegen.read.frames import World
from edgewise_codegen.read.imports import engine_name
from edgewise_codegen.read.shortcut import evident_writes
from edgewise_codegen.read.values import (
    INPUT,
    NONE,
    UNKNOWN,
    Builder,
    Compiled,
    Const,
    External,
    Function,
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

_AGENTS = (".create_react_agent", ".create_agent")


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
    together: list[list[Jump]] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    always_goes: str | None = None
    prompt: Prompt | None = None
    wrapping: Wrapping = UNWRAPPED
    keys: tuple[tuple[str, Site], ...] = ()


def _returns(
    world: World, value: Value, behaviour: Behaviour, *, is_tool: bool = False
) -> list[Value]:
    function, plain = function_of(world, value)
    if function is None:
        return [UNKNOWN]
    behaviour.function, behaviour.plain = function, plain
    found = results_of(world, function, is_tool=is_tool)
    behaviour.may_stop = world.may_stop or not plain
    behaviour.wrapping = Wrapping(tuple(world.wrappers), tuple(function.keywords or ()))
    if world.asks:
        behaviour.role = "person"
    return found


def node_behaviour(world: World, action: Value) -> Behaviour:
    if type(action) is Function and (writes := evident_writes(action)) is not None:
        return Behaviour(action, True, may_stop=False, role=_role(action), writes=writes)
    behaviour = Behaviour()
    choices = options(action)
    match choices:
        case [Compiled(builder) | (Builder() as builder)]:
            return Behaviour(role="subgraph", subgraph=builder)
        case [Made(maker) as made] if engine_name(maker) == "prompt_node":
            return _prompt_behaviour(world, made)
        case [Made(maker, args, keywords)] if maker.endswith(_AGENTS):
            # An agent is a graph of its own, so its tools reach ours through Command.PARENT.
            tools = _tools_behaviour(world, args[1] if args[1:] else keywords.get("tools", NONE))
            jumps = [Jump(jump.name, jump.send) for jump in tools.jumps if jump.parent]
            return Behaviour(role="prompt", understood=False, single=False, jumps=jumps)
        case [Made(maker, args, keywords, site)] if engine_name(maker) == "ToolNode":
            tools = _tools_behaviour(world, args[0] if args else keywords.get("tools", NONE))
            writes = [Write("messages", site, False)]
            return Behaviour(
                role="tool",
                understood=False,
                single=False,
                lost=tools.lost,
                jumps=tools.jumps,
                writes=writes,
            )
    results = [result for choice in choices for result in _returns(world, choice, behaviour)]
    outcomes = [_outcome(behaviour, result) for result in results]
    keys = set.intersection(*(keys for keys, _ in outcomes))
    behaviour.writes = [replace(w, always=w.key in keys) for w in behaviour.writes]
    if INPUT in results:
        sure = _always_run(behaviour.function) if results == [INPUT] else []
        behaviour.writes += [
            Write(key.value, key.use, key.use.statement in sure, in_place=True)
            for key in world.set_on_input
            if isinstance(key.value, str) and key.use
        ]
    if len(targets := {target for _, target in outcomes}) == 1:
        behaviour.always_goes = targets.pop()
    behaviour.plain &= len(choices) == 1
    if behaviour.role == "function" and behaviour.function:
        behaviour.role = _role(behaviour.function)
    return behaviour


def _always_run(function: Function | None) -> list[ast.stmt]:
    """A function's own statements, up to the first that may return or take a key out."""
    if function is None or isinstance(function.node, ast.Lambda):
        return []
    text = function.closure.outline.text
    if re.search(r"\bdel\b|\.(pop|clear)\(", text(function.node)):
        return []
    return list(takewhile(lambda statement: "return" not in text(statement), function.node.body))


def _tools_behaviour(world: World, tools: Value) -> Behaviour:
    """Where the project's own tools may send a run, by answering with a `Command`."""
    behaviour = Behaviour()
    for tool in members(tools):
        for result in _returns(world, tool, behaviour, is_tool=True):
            _outcome(behaviour, result)
    return behaviour


def _role(function: Function) -> str:
    """A guess from what the body calls. It only picks the icon."""
    text = function.closure.outline.text(function.node)
    if (
        "completions." in text
        or "run_agent(" in text
        or ("invoke(" in text and "graph." not in text)
    ):
        return "prompt"
    if "call_tool(" in text:
        return "tool"
    return "http" if "httpx." in text or "requests." in text or "urlopen(" in text else "function"


def _prompt_behaviour(world: World, made: Made) -> Behaviour:
    name = text_of(made.args[0] if made.args else made.keywords.get("name"))
    if made.keywords.keys() - {"name"}:
        name = None
    path = world.files.find_node(made.site.source.path, name) if name else None
    text = key = None
    if path:
        with suppress(NodeFileError):
            text = world.files.node_text(path)
            key = written_fields(path, text).get("output", name)
    writes = [Write(key, made.site, True)] if isinstance(key, str) else []
    prompt = Prompt(made.site, name, path, text)
    return Behaviour(role="prompt", plain=True, may_stop=False, writes=writes, prompt=prompt)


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
            goto = keywords.get("goto", NONE)
            _jumps(behaviour, goto, parent)
            return set.intersection(*written or [set()]), None if parent else text_of(goto)
        case Items():
            behaviour.single = False
            for item in members(result):
                if type(item) is Made:
                    _outcome(behaviour, item)
                else:
                    behaviour.understood = False
        case Made(maker) if engine_name(maker) == "Send":
            _jumps(behaviour, result)
        case Made(_, args, keywords):
            given = [item for value in (*args, *keywords.values()) for item in members(value)]
            behaviour.lost |= "goto" in keywords or any(map(_is_jump, given))
            behaviour.understood = False
        case Instance() | Const():
            pass
        case _:
            behaviour.understood &= result is INPUT
    return set(), None


def _is_jump(value: Value) -> bool:
    if type(value) is not Made:
        return False
    name = engine_name(value.maker)
    return name == "Send" or (name == "Command" and "goto" in value.keywords)


def _is_none(value: Value) -> bool:
    return type(known := force(value)) is Const and known.value is None


def _update(behaviour: Behaviour, update: Value) -> set[str]:
    if type(update) is not Table:
        return set()
    sure = set()
    for name, (key, _) in update.entries.items():
        site: Site | None = key.use or key.literal
        if isinstance(name, str) and site:
            # As in `for key in (...): if key in state: update[key] = ...`.
            picked = name in update.maybe and key.literal is not None and site is not key.literal
            behaviour.writes.append(Write(name, site, False, filtered=update.filtered or picked))
            if name not in update.maybe:
                sure.add(name)
    return sure


def _jumps(behaviour: Behaviour, value: Value, parent: bool = False) -> None:
    for option in options(value):
        listed = option if type(option) is Items else Items([option], ())
        together: list[Jump] = []
        for item in listed.items:
            choices = options(item)
            found = [jump for choice in choices for jump in _targets(behaviour, choice, parent)]
            behaviour.jumps += found
            behaviour.plain &= not listed.filtered or all(jump.send for jump in found)
            behaviour.single &= listed is not option and not any(jump.send for jump in found)
            if len(found) == len(choices) == 1 and not parent:
                if listed.exact:
                    together += found
                elif type(choices[0]) is Made and choices[0].looped and not listed.filtered:
                    together += found * 2 * _is_fixed(found[0])
        behaviour.together.append(together)


def _is_fixed(jump: Jump) -> bool:
    """Whether a name is the same on each turn of a loop: a string, or a constant in capitals."""
    use = jump.name.use
    return bool(use and (isinstance(use.node, ast.Constant) or ast.unparse(use.node).isupper()))


def _targets(behaviour: Behaviour, value: Value, parent: bool) -> list[Jump]:
    names, send = [value], False
    if type(value) is Made and (send := engine_name(value.maker) == "Send"):
        names = options(value.args[0] if value.args else value.keywords.get("node", UNKNOWN))
    if any(type(name) is not Const for name in names):
        behaviour.understood = False
        behaviour.lost |= not parent
    return [Jump(n, send, parent) for n in names if type(n) is Const and n.value is not None]


def router_behaviour(world: World, path: Value) -> Behaviour:
    behaviour = Behaviour()
    choices = options(path)
    for choice in choices:
        match choice:
            case External(name) if engine_name(name) == "tools_condition":
                results: list[Value] = [Const("tools"), Const(END)]
                behaviour.plain = True
            case Made(maker, args, keywords) if engine_name(maker) == "match_router":
                # A candidate also names a prompt's folder, so its spelling must stay as it is.
                candidates = members(args[1] if args[1:] else keywords.get("candidates", UNKNOWN))
                results = [
                    Const(c.value, None, c.use) if type(c) is Const else c for c in candidates
                ]
                results.append(keywords.get("fallback", Const(END)))
                given = (*args[:1], keywords.get("key", NONE), keywords.get("choice", NONE))
                behaviour.keys += tuple(
                    (key.value, key.use)
                    for key in map(force, given)
                    if type(key) is Const and isinstance(key.value, str) and key.use
                )
                behaviour.plain = True
            case _:
                results = _returns(world, choice, behaviour)
        # One that only ever returns None is a stand-in for a router that is given later.
        for result in [UNKNOWN] if all(map(_is_none, results)) else results:
            _jumps(behaviour, result)
    behaviour.plain &= len(choices) == 1
    return behaviour


def started(group: list[Jump], table: Mapping[str | None, str] | None = None) -> tuple[str, ...]:
    """The tasks that jumps made together start: one for each node named, and one for each Send."""
    labels = [label_text(jump.name.value) for jump in group if not jump.send]
    named = labels if table is None else [table[label] for label in labels if label in table]
    return (*dict.fromkeys(named), *(label_text(jump.name.value) for jump in group if jump.send))
