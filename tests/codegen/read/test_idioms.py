"""Each way of writing the same wiring is read, and LangGraph agrees with the reading."""

import runpy

import pytest

from tests.codegen.read.snippets import drawn, read

CHAIN = {"START>a", "a>b", "b>END"}

# Each builds START > a > b > END, which the expression beside it gives compiled.
SPELLINGS = {
    "chained calls": (
        """
        graph = (StateGraph(State).add_node(a).add_node(b)
            .add_edge(START, "a").add_edge("a", "b").add_edge("b", END).compile())
        """,
        "graph",
    ),
    "keywords and entry points": (
        """
        g = StateGraph(state_schema=State)
        g.add_node(node="a", action=a)
        g.add_node("b", action=b)
        g.set_entry_point("a")
        g.add_edge(start_key="a", end_key="b")
        g.set_finish_point(key="b")
        """,
        "g.compile()",
    ),
    "a sequence": (
        """
        g = StateGraph(State).add_sequence([a, ("b", c)])
        g.add_edge("__start__", "a").add_edge("b", "__end__")
        """,
        "g.compile()",
    ),
    "a factory inside if and try": (
        """
        def build(cached):
            if cached is not None:
                return cached
            try:
                g = StateGraph(State).add_node(a).add_node(b)
                g.add_edge(START, "a").add_edge("a", "b").add_edge("b", END)
                return g.compile()
            except ValueError:
                raise SystemExit(1)
        """,
        "build(None)",
    ),
    "helper methods around an attribute": (
        """
        class Flow:
            FIRST = "a"
            def __init__(self):
                self.g = None
            def _nodes(self):
                self.g = StateGraph(State)
                self.g.add_node(self.FIRST, self.first)
                self.g.add_node(self.b)
            @staticmethod
            def _edges(g):
                g.add_edge(START, Flow.FIRST).add_edge("a", "b").add_edge("b", END)
            def build(self):
                self._nodes()
                self._edges(self.g)
                return self.g.compile()
            def first(self, state): return {}
            def b(self, state): return {}
        """,
        "Flow().build()",
    ),
    "loops over a dict and over pairs": (
        """
        g = StateGraph(State)
        steps = {"a": a, "skipped": c, **dict(b=b)}
        order = [START]
        for name, step in steps.items():
            if name == "skipped":
                continue
            g.add_node(name, step)
            order.append(name)
        order += [END]
        for source, target in zip(order, order[1:]):
            g.add_edge(source, target)
        """,
        "g.compile()",
    ),
    "computed names and indexes": (
        """
        g = StateGraph(State)
        names = [START, *(f"{n.lower()}" for n in "A B".split()), END]
        [g.add_node(step.__name__, step) for step in (a, b)]
        for i in range(len(names) - 1):
            g.add_edge(*names[i : i + 2])
        """,
        "g.compile()",
    ),
    "an enum and records": (
        """
        from dataclasses import dataclass
        from enum import StrEnum, auto
        class Step(StrEnum):
            A = auto()
            B = "b"
        @dataclass
        class Link:
            source: str
            target: str = END
        g = StateGraph(State)
        for step in Step:
            g.add_node(step.value, a)
        for link in (Link(START, Step.A), Link(Step.A, target=Step.B), Link(Step.B)):
            g.add_edge(link.source, link.target)
        """,
        "g.compile()",
    ),
    "a bound method and a decorator": (
        """
        g = StateGraph(State)
        link = g.add_edge
        @g.add_node
        def a(state): return {}
        def node(function):
            g.add_node(function)
            return function
        @node
        def b(state): return {}
        link(START, "a"); link("a", "b"); link("b", END)
        """,
        "g.compile()",
    ),
    "callables that name themselves": (
        """
        class Step:
            def __init__(self, name): setattr(self, "__name__", name)
            def __call__(self, state): return {}
        def make(name):
            def step(state): return {}
            step.__name__ = name
            return step
        g = StateGraph(State).add_node(Step("a")).add_node(make("b"))
        g.add_edge(START, "a").add_edge("a", "b").add_edge("b", END)
        """,
        "g.compile()",
    ),
    "a subclass of the builder": (
        """
        class Flow(StateGraph):
            def __init__(self):
                super().__init__(State)
                self.add_node(a).add_node(b)
                self.add_edge(START, "a").add_edge("a", "b").add_edge("b", END)
        """,
        "Flow().compile()",
    ),
    "an alias, an optional import and a fixed flag": (
        """
        try:
            from langgraph.graph import StateGraph as Flow
        except ImportError:
            Flow = None
        import langgraph.constants as constants
        AUDIT = False
        def build():
            g = Flow(State).add_node(a).add_node(b)
            if AUDIT:
                g.add_node(c)
            g.add_edge(constants.START, "a").add_edge("a", "b")
            g.add_edge("b", "c" if AUDIT else END)
            return g
        """,
        "build().compile()",
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_wiring_is_read_as_langgraph_builds_it(tmp_path, spelling):
    body, compiled = SPELLINGS[spelling]
    graph = read(tmp_path, body)
    real = eval(compiled, runpy.run_path(str(graph.path))).builder

    assert drawn(graph) == CHAIN
    assert {(edge.source, edge.target) for edge in graph.topology.edges} == real.edges
    assert [node.name for node in graph.topology.nodes] == list(real.nodes)
    assert graph.unresolved == ()


ROUTERS = {
    "a dict": ('lambda s: s["text"], {"x": "b", "y": "b", "z": END}', "a?x:b a?y:b a?z:END"),
    "booleans": ('lambda s: bool(s), {True: "b", False: "c"}', "a?True:b a?False:c"),
    "enum keys": ('by_type, {Answer.YES: "b", Answer.NO: END}', "a?yes:b a?no:END"),
    "a list": ('by_body, path_map=["b", END]', "a?b a?END"),
    "a comprehension": ('by_body, {n.upper(): n for n in ("b", "c")}', "a?B:b a?C:c"),
    "a Literal": ("by_type", "a?b a?END"),
    "a quoted Literal": ("by_quoted_type", "a?c a?END"),
    "returns": ("by_body", "a?b a?c a?END"),
    "a lambda": ('lambda s: "b" if s else ["b", "c"]', "a?b a?c"),
    "a look-up": ('lambda s: {"x": "b"}.get(s["text"], END)', "a?b a?END"),
    "a closure": ('either("c")', "a?c"),
    "a partial": ('functools.partial(to, target="b")', "a?b"),
    "tools_condition": ("tools_condition", "a?tools a?END"),
    "a partial of tools_condition": ("functools.partial(tools_condition)", "a?tools a?END"),
    "Send": ('lambda s: [Send("b", x) for x in s["log"]] or END, ["b", END]', "a*b a?END"),
}


@pytest.mark.parametrize("form", ROUTERS)
def test_a_routers_edges_come_from_its_table_type_or_body(tmp_path, form):
    arguments, edges = ROUTERS[form]
    graph = read(
        tmp_path,
        f"""
        import enum
        from langgraph.prebuilt import tools_condition
        class Answer(enum.Enum):
            YES = "yes"
            NO = "no"
        def by_type(state) -> Literal["b", END]: return state["text"]
        def by_quoted_type(state) -> "Literal['c', '__end__']": return state["text"]
        def by_body(state):
            target = END
            for line in state["log"]:
                if line:
                    target = "b"
                    break
                target = "c"
            return target
        def either(target, may_end=False):
            def route(state):
                if may_end:
                    return END
                return target
            return route
        def to(state, target): return target
        g = StateGraph(State)
        g.add_conditional_edges("a", {arguments})
        """,
    )
    assert drawn(graph) == set(edges.split())
    assert graph.topology.routers[0].edges == graph.topology.edges
    assert graph.unresolved == ()


def test_jumps_are_found_in_types_bodies_helpers_and_destinations(tmp_path):
    graph = read(
        tmp_path,
        """
        def typed(state) -> Command[Literal["a", END]]:
            return Command(goto=state["text"])
        def finish(): return Command(goto=END, update={"text": ""})
        async def untyped(state):
            if state:
                return finish()
            return Command(goto=[Send("b", x) for x in state["log"]])
        g = StateGraph(State).add_node(typed).add_node(untyped)
        g.add_node("listed", lambda s: Command(goto=s["text"]), destinations=("c",))
        """,
    )
    assert drawn(graph) == {"typed!a", "typed!END", "untyped!END", "untyped*b", "listed!c"}
    assert graph.topology.nodes[1].writes == ("text",)
    assert graph.code.nodes["untyped"].is_async
    assert graph.unresolved == ()


def test_a_subgraph_is_nested_and_its_parent_jumps_leave_its_node(tmp_path):
    graph = read(
        tmp_path,
        """
        inner = StateGraph(State)
        inner.add_node("up", lambda s: Command(goto="b", graph=Command.PARENT))
        inner.add_edge(START, "up")
        outer = StateGraph(State).add_node("child", inner.compile()).add_node(b, defer=True)
        outer.add_edge([START, "child"], "b")
        """,
    )
    child, deferred = graph.topology.nodes
    assert drawn(graph) == {"child!b", "START&b", "child&b"}
    assert drawn(graph.subgraphs["child"]) == {"START>up"}
    assert (child.role, child.subgraph) == ("subgraph", graph.subgraphs["child"].topology)
    assert deferred.defer


def test_a_redefined_function_belongs_to_the_graph_that_follows_it(tmp_path):
    body = """
        def step(state): return {"text": ""}
        first = StateGraph(State).add_node(step)
        def step(state): return {"log": []}
        second = StateGraph(State).add_node(step)
        """
    assert read(tmp_path, body, "first").topology.nodes[0].writes == ("text",)
    assert read(tmp_path, body, "second").topology.nodes[0].writes == ("log",)


def test_writes_are_found_however_the_update_is_made(tmp_path):
    graph = read(
        tmp_path,
        """
        def built(state):
            update = dict(text="")
            if state:
                update["log"] = []
            return update
        def in_place(state):
            state["text"] = ""
            return state
        def asks(state): return State(text=interrupt("?"))
        def traced(function):
            @functools.wraps(function)
            def wrapper(state): return function(state)
            return wrapper
        g = StateGraph(State).add_node(built).add_node(in_place).add_node(traced(asks))
        """,
    )
    found = {node.name: (node.writes, node.role) for node in graph.topology.nodes}
    assert found == {
        "built": (("text", "log"), "function"),
        "in_place": (("text",), "function"),
        "asks": (("text",), "person"),
    }


@pytest.mark.parametrize(
    ("state", "kind", "keys"),
    [
        ("class S(State):\n  n: NotRequired[Log]", "typeddict", "text log:operator.add n:max"),
        ("class S(MessagesState):\n  n: int", "typeddict", "messages:add_messages n"),
        ("@dataclass\nclass S:\n  n: Annotated[list, max, 'doc']", "dataclass", "n:max"),
        ("class S(BaseModel):\n  n: Annotated[int, Field(gt=0)] = 1", "pydantic", "n"),
        ("S = TypedDict('S', {'n': Log})", "typeddict", "n:max"),
        ("S = Annotated[list, max]", "other", ""),
    ],
)
def test_state_keys_and_reducers_are_read(tmp_path, state, kind, keys):
    graph = read(
        tmp_path,
        "from dataclasses import dataclass\nfrom typing import NotRequired\n"
        "from pydantic import BaseModel, Field\nfrom langgraph.graph import MessagesState\n"
        f"Log = Annotated[list, max]\n{state}\ng = StateGraph(S)",
    )
    found = [":".join(filter(None, (key.name, key.reducer))) for key in graph.topology.keys]
    assert (graph.code.state.kind, found) == (kind, keys.split())


def test_a_table_counts_as_it_was_when_it_was_given(tmp_path):
    body = """
        g = StateGraph(State)
        table = {"x": "b"}
        g.add_conditional_edges("a", c, table)
        table["y"] = END
        g.add_conditional_edges("b", c, path_map=table)
        """
    assert drawn(read(tmp_path, body)) == {"a?x:b", "b?x:b", "b?y:END"}


def test_what_a_missing_import_leads_to_is_drawn(tmp_path):
    graph = read(
        tmp_path,
        """
        def ocr(state):
            try:
                import scanner
            except ImportError:
                return Command(goto=END)
        g = StateGraph(State).add_node(ocr)
        try:
            import faster
        except ImportError:
            g.add_edge(START, "ocr")
        """,
    )
    assert drawn(graph) == {"ocr!END", "START>ocr"}
    assert len(graph.uncertain) == 1
