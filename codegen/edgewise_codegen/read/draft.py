"""A graph being put together from the calls made on its builder."""

import ast
from dataclasses import dataclass, field

from edgewise.graph.topology import Node, Router
from edgewise_codegen.model import (
    Call,
    Code,
    Dialect,
    Graph,
    Mention,
    Part,
    Place,
    Role,
    Site,
    Unresolved,
)
from edgewise_codegen.read.behaviour import Jump
from edgewise_codegen.read.frames import World
from edgewise_codegen.read.values import Const, Value, Wire, options
from edgewise_codegen.signatures import PARAMETERS, parameter_name


@dataclass(slots=True)
class Step:
    """One builder call with its values by parameter name. `doubt` says why it may not happen."""

    call: Call
    values: dict[str, Value]
    doubt: str | None


def step_of(wire: Wire, shared: str | None) -> Step:
    given, method = wire.arguments, wire.method
    values = dict(zip(PARAMETERS[method], given.args, strict=False))
    for name, value in given.keywords.items():
        values[parameter_name(method, name)] = value
    node = given.site.node
    if not (
        type(node) is ast.Call and (type(node.func) is ast.Attribute or method == "StateGraph")
    ):
        shared = "This is not added by a plain call on the builder. Change it in the code."
    doubt = _doubt(wire.guard.site) if wire.guard else None
    return Step(Call(given.site, method, shared), values, doubt)


def _doubt(site: Site) -> str:
    match site.node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            return f"This is added only if {name}() is called, which this module does not do."
        case ast.If(test) | ast.IfExp(test):
            return f"This depends on `{excerpt(test)}`, which only a run can tell."
        case ast.For(iter=items) | ast.AsyncFor(iter=items):
            return f"This is added in a loop over `{excerpt(items)}`, which only a run can tell."
        case node:
            return f"This depends on which way a run goes at line {node.lineno}."


def excerpt(node: ast.expr) -> str:
    text = ast.unparse(node)
    return text if len(text) <= 60 else f"{text[:59]}…"


@dataclass(slots=True)
class Draft:
    """`upward` holds the jumps that this graph's nodes make in the graph that encloses it."""

    world: World
    dialect: Dialect
    code: Code
    nodes: dict[str, Node] = field(default_factory=dict)
    wiring: dict[Part, Site] = field(default_factory=dict)
    definitions: dict[Part, Site] = field(default_factory=dict)
    locked: dict[Part, str] = field(default_factory=dict)
    uncertain: set[Part] = field(default_factory=set)
    subgraphs: dict[str, Graph] = field(default_factory=dict)
    unresolved: dict[tuple[Place, str], Unresolved] = field(default_factory=dict)
    upward: list[Jump] = field(default_factory=list)
    inputs: set[Value] = field(default_factory=set)

    def add(self, part: Part, step: Step, site: Site | None = None) -> None:
        """Note where a part is written and whether it is locked. One sure call makes it sure."""
        count = len(self.wiring)
        self.wiring.setdefault(part, site or step.call.site)
        known = len(self.wiring) == count
        if step.doubt:
            self.report(step.call.site.place, step.doubt)
            if not known:
                self.uncertain.add(part)
        elif known:
            self.uncertain.discard(part)
        if reason := step.doubt or step.call.shared:
            self.locked.setdefault(part, reason)

    def report(self, place: Place, reason: str, node: str | None = None) -> None:
        self.unresolved.setdefault((place, reason), Unresolved(place, reason, node))

    def unknown(self, step: Step, parameter: str, what: str, node: str | None = None) -> str:
        """Report an argument that cannot be worked out, and give the reason."""
        written = step.call.arguments.get(parameter)
        subject = f"{what}, `{excerpt(written)}`," if written else what
        reason = f"{subject} is known only when the module runs."
        self.report(step.call.site.place, reason, node)
        return reason

    def names(
        self, step: Step, value: Value, parameter: str, what: str, node: str | None = None
    ) -> tuple[list[Const], Step]:
        """The names that an argument might be, and the step, in doubt unless there is just one."""
        if type(value) is Const and isinstance(value.value, str):
            return [value], step
        choices = options(value)
        found = [c for c in choices if type(c) is Const and isinstance(c.value, str)]
        if len(found) < len(choices) or len({name.value for name in found}) > 1:
            step = Step(step.call, step.values, self.unknown(step, parameter, what, node))
        return found, step

    def mention(
        self,
        role: Role,
        name: Const,
        step: Step,
        node: str | None,
        label: str | None = None,
        owner: str | Router | None = None,
    ) -> Site:
        use = name.use or name.literal or step.call.site
        self.code.mentions.append(Mention(role, node, label, use, name.literal, owner))
        return use
