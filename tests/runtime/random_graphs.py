"""Random graphs as the source text of a module, in either dialect.

A module defines `builder`, `graph` (compiled without a checkpointer) and `INPUT`. Its run always
ends, its result depends only on its input and answers, and it avoids the deliberate differences
from LangGraph. With the feature "conflicts" it may fail with an `InvalidUpdateError`.
"""

import sys
from dataclasses import dataclass
from itertools import count
from random import Random
from types import ModuleType

FEATURES = frozenset(
    {
        "async",
        "commands",
        "conflicts",
        "custom",
        "defer",
        "failures",  # a node raises Flaky once, so that the run must be resumed
        "interrupts",
        "joins",
        "loops",
        "overwrite",
        "parameters",
        "parent",
        "pauses",  # interrupt_before and interrupt_after
        "retries",
        "routers",
        "schemas",
        "sends",
        "subgraphs",
        "timeouts",
    }
)
# What runs to its end in one call, with no checkpointer.
UNATTENDED = FEATURES - {"conflicts", "failures", "interrupts", "pauses"}

IMPORTS = {
    "edgewise": """\
from edgewise import END, START, Command, Overwrite, RetryPolicy, Send, StateGraph, interrupt
""",
    "langgraph": """\
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Overwrite, RetryPolicy, Send, interrupt
""",
}
HEAD = """\
import operator
from dataclasses import dataclass, field
from typing import Annotated, Literal, TypedDict
"""
SHARED = """

class Flaky(Exception):
    pass


TRIED = set()


def fail_once(*key):
    if key not in TRIED:
        TRIED.add(key)
        raise Flaky(key[0])


def extend(old, new):
    return [*old, *new]
"""
_modules = count()


@dataclass(frozen=True)
class RandomGraph:
    body: str
    is_async: bool
    uses_pydantic: bool
    may_fail: bool

    def source(self, dialect="edgewise"):
        pydantic = "from pydantic import BaseModel\n" if self.uses_pydantic else ""
        return f"{HEAD}\n{IMPORTS[dialect]}{pydantic}{SHARED}{self.body}"

    def load(self, dialect="edgewise"):
        """The module, freshly run."""
        module = ModuleType(f"random_graph_{next(_modules)}")
        sys.modules[module.__name__] = module
        try:
            exec(compile(self.source(dialect), module.__name__, "exec"), vars(module))
        finally:
            del sys.modules[module.__name__]
        return module


def random_graph(seed, features=FEATURES):
    """The same graph for the same seed. Each graph uses a random part of `features`."""
    rng = Random(seed)
    chosen = {feature for feature in sorted(features) if rng.random() < 0.6}
    if "failures" in chosen:
        # When LangGraph cancels a failed node's async sibling, it may store half of its result.
        chosen -= {rng.choice(["failures", "async", "async"])}
    module = _Module(rng, chosen)
    _Graph(module, "", 0, ()).write()
    module.lines.append(f'INPUT = {{"topic": "t{rng.randrange(9)}", "n": {rng.randrange(3)}}}')
    return RandomGraph(
        "\n\n" + "\n".join(module.lines) + "\n",
        module.is_async,
        module.pydantic,
        "failures" in chosen,
    )


class _Module:
    def __init__(self, rng, features):
        self.rng = rng
        self.features = features
        self.lines = []
        self.is_async = False
        self.pydantic = False
        self.names = count(1)

    def chance(self, feature, probability):
        return feature in self.features and self.rng.random() < probability

    def define(self, signature, body, may_await=True):
        """Adds a function, and says whether it is async."""
        is_async = may_await and self.chance("async", 0.4)
        self.is_async |= is_async
        self.lines += [
            f"{'async ' * is_async}def {signature}:",
            *(f"    {x}" for x in body),
            "",
            "",
        ]
        return is_async


class _Graph:
    """Fixed edges lead only forward in `nodes`; a way back is open only while `n` is small."""

    def __init__(self, module, tag, depth, above):
        self.module, self.rng = module, module.rng
        # A `Command.PARENT` would race with other branches, so a graph that leaves is one line.
        self.leaves = bool(above) and module.chance("parent", 0.3)
        self.tag, self.depth, self.above = tag, depth, above
        size = self.rng.randint(1, 3) if depth else self.rng.randint(2, 6)
        # Their order by name, which orders writes, is unlike their order in the graph.
        self.nodes = self.rng.sample(["a", "b", "c", "d", "E", "n10", "n9", "z_1"], size)
        self.nodes = [name + tag for name in self.nodes]
        self.kind = "dict"
        if self.chance("schemas", 0.6):
            self.kind = self.rng.choice(["dataclass", "pydantic"])
        self.state = f"State{tag}"
        self.builder = f"builder{tag}"
        self.wiring = []
        self.edges = []
        self.workers = []
        self.subgraphs = set()

    def chance(self, feature, probability):
        branches = feature in ("commands", "joins", "routers", "sends", "subgraphs")
        return not (branches and self.leaves) and self.module.chance(feature, probability)

    def read(self, key):
        return f'state["{key}"]' if self.kind == "dict" else f"state.{key}"

    def write(self):
        self.write_state()
        if self.chance("sends", 0.7):
            self.write_worker()
        for place, name in enumerate(self.nodes):
            if place and self.depth < 2 and self.chance("subgraphs", 0.15):
                self.add_node(name, self.write_subgraph(place))
            else:
                self.write_node(place, name)
        self.write_edges()
        schemas = ""
        if self.depth:
            schemas = f", input_schema=Input{self.tag}, output_schema=Output{self.tag}"
        elif self.chance("schemas", 0.3):
            schemas = ", output_schema=Output"
        pauses = [
            f'{when}=["{self.rng.choice(self.nodes)}"]'
            for when in ("interrupt_before", "interrupt_after")
            if self.chance("pauses", 0.3)
        ]
        self.module.lines += [
            f"{self.builder} = StateGraph({self.state}{schemas})",
            *(f"{self.builder}.{call}" for call in self.wiring + self.edges),
            f"graph{self.tag} = {self.builder}.compile({', '.join(pauses)})",
            *["", ""] * bool(self.depth),
        ]

    def write_state(self):
        empty = "field(default_factory=list)" if self.kind == "dataclass" else "[]"
        reducer = self.rng.choice(["operator.add", "extend"])
        keys = [
            ("topic", "str", '""'),
            ("last", "str", '""'),
            ("n", "Annotated[int, operator.add]", "0"),
            ("log", f"Annotated[list[str], {reducer}]", empty),
            ("found", "Annotated[list[str], operator.add]", empty),
            *((f"of_{name}", "int", "0") for name in self.nodes),
        ]
        head = {
            "dict": [f"class {self.state}(TypedDict, total=False):"],
            "dataclass": ["@dataclass", f"class {self.state}:"],
            "pydantic": [f"class {self.state}(BaseModel):"],
        }[self.kind]
        self.module.pydantic |= self.kind == "pydantic"
        plain = self.kind == "dict"
        lines = self.module.lines
        lines += [
            *head,
            *(f"    {k}: {t}" + ("" if plain else f" = {d}") for k, t, d in keys),
            "",
            "",
        ]
        lines += [f"class Input{self.tag}(TypedDict):", "    topic: str", "", ""]
        lines += [f"class Output{self.tag}(TypedDict):", "    found: list[str]"]
        lines += ["    log: list[str]"] * (not self.depth) + ["", ""]

    def add_node(self, name, action, options=()):
        options = [*options, *["defer=True"] * self.chance("defer", 0.15)]
        self.wiring.append(f'add_node("{name}", {", ".join([action, *options])})')

    def write_subgraph(self, place):
        self.subgraphs.add(place)
        tag = f"_{next(self.module.names)}"
        _Graph(self.module, tag, self.depth + 1, self.nodes[place + 1 :]).write()
        return f"graph{tag}"

    def write_worker(self):
        name = f"work{self.tag}"
        self.workers.append(name)
        if not self.depth and self.chance("subgraphs", 0.25):
            self.add_node(name, self.write_subgraph(len(self.nodes)))
            return
        body = ['topic = job["topic"]']
        if self.chance("interrupts", 0.2):
            body.append('topic += interrupt(f"may I do {topic}?")')
        self.module.define(f"do_{name}(job)", [*body, 'return {"log": [f"did {topic}"]}'])
        self.add_node(name, f"do_{name}")

    def sends(self):
        number = f"{self.read('n')} % {self.rng.randint(2, 4)}"
        if not self.depth and self.rng.random() < 0.05:
            number = "12"
        payload = f'{{"topic": {self.read("topic")} + str(i)}}'
        return f'[Send("{self.workers[0]}", {payload}) for i in range({number})]'

    def target(self, place):
        later = [f'"{name}"' for name in self.nodes[place + 1 :]]
        return self.rng.choice([*later, *later, "END"])

    def way_back(self, place):
        return f'"{self.rng.choice(self.nodes[: place + 1])}"', f"{self.read('n')} < 6"

    def write_node(self, place, name):
        n, topic, options = self.read("n"), self.read("topic"), []
        parameters = ["state" if self.rng.random() < 0.5 else f"state: {self.state}"]
        body = [f'said = f"{name}:" + str(len({self.read("log")}))']
        if self.chance("parameters", 0.3):
            parameters += ["config", "runtime"]
            body.append('said += config["configurable"].get("mark", "") + str(runtime.context)')
        if self.chance("custom", 0.3):
            parameters.append("writer")
            body.append("writer(said)")
        if self.chance("interrupts", 0.2):
            for question in range(self.rng.randint(1, 2)):
                body.append(f"said += interrupt([said, {question}, {topic}])")
        elif self.chance("retries", 0.2):
            body.append(f'fail_once("{name}", {n}, {topic})')
            options.append("retry_policy=RetryPolicy(initial_interval=0.001, jitter=False)")
        elif self.chance("failures", 0.1):
            body.append(f'fail_once("{name}")')
        update = ['"n": 1', '"log": [said]', f'"of_{name}": {n}']
        if place == 0 and self.chance("overwrite", 0.4):
            update[1] = '"log": Overwrite([said])'
        if self.depth and (place == 0 or self.rng.random() < 0.5):
            update.append('"found": [said]')
        if self.chance("conflicts", 0.15):
            update.append(f'"last": "{name}"')
        body += self.returning(place, "{" + ", ".join(update) + "}")
        if self.module.define(f"do_{name}({', '.join(parameters)})", body):
            options += ["timeout=60"] * self.chance("timeouts", 0.3)
        self.add_node(name, f"do_{name}", options)

    def returning(self, place, update):
        if self.leaves and place == len(self.nodes) - 1:
            goto = self.rng.choice(self.above)
            up = f'Command(graph=Command.PARENT, update={{"log": [said]}}, goto="{goto}")'
            return [f"return {up}"]
        if not self.chance("commands", 0.3):
            return [f"return {update}"]
        goto = self.rng.choice(
            [self.target(place), f"[{self.target(place)}, {self.target(place)}]"]
        )
        if self.workers and self.rng.random() < 0.3:
            goto = self.sends()
        elif self.chance("loops", 0.3):
            back, young = self.way_back(place)
            goto = f"{back} if {young} else {goto}"
        return [f"return Command(update={update}, goto={goto})"]

    def write_edges(self):
        rng, nodes = self.rng, self.nodes
        self.edges.append(f'add_edge(START, "{nodes[0]}")')
        for place, name in enumerate(nodes[1:], 1):
            if place > 1 and self.chance("joins", 0.35):
                sources = rng.sample(nodes[:place], rng.randint(2, min(3, place)))
                self.edges.append(f'add_edge({sources!r}, "{name}")')
                continue
            earlier = rng.sample(range(-1, place), rng.choice([1, 1, 1, 2]))
            for source in [place - 1] if self.leaves else earlier:
                start = "START" if source < 0 else f'"{nodes[source]}"'
                self.edges.append(f'add_edge({start}, "{name}")')
        for place in range(-1, len(nodes)):
            while self.chance("routers", 0.3):
                self.write_router(place)
        for worker in self.workers:
            self.write_router(rng.randrange(-1, len(nodes)), self.sends())
            self.edges.append(f'add_edge("{worker}", END)')
        if rng.random() < 0.7:
            self.edges.append(f'add_edge("{nodes[-1]}", END)')

    def write_router(self, place, sends=None):
        rng, name = self.rng, f"route_{next(self.module.names)}"
        targets = list(dict.fromkeys(self.target(place) for _ in range(3)))
        body, returns = [], ""
        pick = f"({self.read('n')} + len({self.read('log')}))"
        form = rng.choice(["dict", "list", "literal", "absent"])
        counts = place >= 0 and place not in self.subgraphs
        back, young = self.way_back(place) if counts and self.chance("loops", 0.4) else ("", "")
        everything = list(dict.fromkeys([*targets, back] if back else targets))
        labels = {t: f'"to {i}"' if form == "dict" else t for i, t in enumerate(everything)}
        listed = ", ".join(labels[target] for target in targets)
        if back:
            body += [f"if {young}:", f"    return {labels[back]}"]
        if sends:
            body.append(f"return {sends}" + rng.choice(["", f" + [{labels[targets[0]]}]"]))
        elif rng.random() < 0.6:
            body.append(f"return [{listed}][{pick} % {len(targets)}]")
        else:
            body.append(f"return [{listed}][: {pick} % {len(targets) + 1}]")
        if sends:
            labels[f'"{self.workers[0]}"'] = f'"{self.workers[0]}"'
        table = {
            "dict": ", {" + ", ".join(f"{label}: {t}" for t, label in labels.items()) + "}",
            "list": f", [{', '.join(labels)}]",
        }.get(form, "")
        if form == "literal":
            returns = f" -> Literal[{', '.join(labels).replace('END', repr('__end__'))}]"
        # LangGraph cannot call an async router after a `Command.PARENT`.
        self.module.define(f"{name}(state){returns}", body, place not in self.subgraphs)
        source = "START" if place < 0 else f'"{self.nodes[place]}"'
        self.edges.append(f"add_conditional_edges({source}, {name}{table})")
