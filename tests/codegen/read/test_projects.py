"""Reading across files, naming graphs, and where each name is written."""

import pytest

from edgewise_codegen.model import ReadError
from edgewise_codegen.read import Reader, find_graph, read_module
from tests.codegen.read.snippets import drawn, line_of, read, write


@pytest.fixture
def project(tmp_path):
    (tmp_path / "pyproject.toml").touch()
    package = tmp_path / "src" / "my app" / "shop"
    write(package, "from .names import *", "__init__.py", prelude="")
    write(package, 'PAY = "pay"', "names.py", prelude="")
    write(
        package,
        """
        from shop import PAY
        def cart(state): return Command(goto=PAY if state else END)
        def build(): return StateGraph(State).add_node(a).add_edge(START, "a").compile()
        """,
        "steps.py",
    )
    return write(
        package,
        """
        from langgraph.graph import START, StateGraph
        import shop.names
        from .. import steps
        from ..steps import State, build
        g = StateGraph(State)
        g.add_node(steps.cart)
        g.add_node(shop.names.PAY, build())
        g.add_edge(START, "cart")
        print("pay")
        """,
        "langgraph/graph.py",
        prelude="",
    )


def test_state_names_nodes_and_subgraphs_come_from_other_files(project):
    module = read_module(project)
    (graph,) = module.graphs

    assert drawn(graph) == {"START>cart", "cart!pay", "cart!END"}
    assert [key.name for key in graph.topology.keys] == ["text", "log"]
    assert graph.definitions["cart"].path.name == graph.subgraphs["pay"].path.name == "steps.py"
    assert {path.name for path in module.sources} == {
        "graph.py",
        "steps.py",
        "names.py",
        "__init__.py",
    }


def test_every_mention_of_a_node_leads_to_the_string_that_spells_it(project):
    mentions = [m for m in read_module(project).graphs[0].code.mentions if m.node == "pay"]

    assert {(m.role, m.use.source.path.name) for m in mentions} == {
        ("node", "graph.py"),
        ("goto", "steps.py"),
    }
    assert {m.literal.source.path.name for m in mentions} == {"names.py"}


def test_unsaved_text_of_an_imported_file_is_used_until_it_is_dropped(project):
    reader = Reader()
    unsaved = {project.parent.parent / "names.py": 'PAY = "checkout"'}

    assert "cart!checkout" in drawn(reader.read(project, unsaved).graphs[0])
    assert "cart!pay" in drawn(reader.read(project).graphs[0])


def test_a_broken_import_leaves_only_its_own_names_unknown(project):
    (project.parent.parent / "names.py").write_text("PAY = (")
    (graph,) = read_module(project).graphs

    assert drawn(graph) == {"START>cart", "cart!END"}
    assert any("shop.names.PAY" in unresolved.reason for unresolved in graph.unresolved)


def test_reading_runs_nothing(tmp_path):
    write(tmp_path, f"open({str(tmp_path / 'ran')!r}, 'w')\nNAME = 'a'", "names.py")
    graph = read(tmp_path, "from names import NAME\ng = StateGraph(State).add_node(NAME, a)")

    assert [node.name for node in graph.topology.nodes] == ["a"]
    assert not (tmp_path / "ran").exists()


def test_a_builder_that_a_base_class_makes_is_shown_where_it_is_wired(tmp_path):
    base = """
        class Base:
            def build(self):
                g = StateGraph(State).add_edge(START, "a")
                self.wire(g)
                return g.compile()
        """
    write(tmp_path, base, "base.py")
    graph = read(
        tmp_path,
        """
        from base import Base
        class Flow(Base):
            def wire(self, g):
                g.add_node(a).add_edge("a", END)
        """,
    )
    assert drawn(graph) == {"START>a", "a>END"}
    assert (graph.path.name, graph.line) == ("flow.py", line_of(graph.path, "g.add_node"))


SEVERAL = """
    builder = StateGraph(State).add_node(a)
    first = builder.compile()
    def make(name):
        builder = StateGraph(State).add_node(name, b)
        return builder.compile()
    left, again, right = make("l"), make("l"), make("r")
    class Agent:
        def create(self):
            self.flow = StateGraph(State).add_node(c)
    """


def test_ids_are_qualified_only_where_they_clash(tmp_path):
    graphs = read_module(write(tmp_path, SEVERAL)).graphs
    assert [graph.id for graph in graphs] == ["builder", "make.builder", "make.builder#2", "flow"]


@pytest.mark.parametrize(
    ("name", "node"),
    [("builder", "a"), ("first", "a"), ("again", "l"), ("right", "r"), ("create", "c")],
)
def test_a_graph_is_found_by_its_builder_its_compiled_name_or_its_factory(tmp_path, name, node):
    assert read(tmp_path, SEVERAL, name).topology.nodes[0].name == node


def test_an_unknown_name_or_a_file_without_a_graph_says_so(tmp_path):
    with pytest.raises(ReadError, match=r'no graph named "frist"\. Did you mean "first"'):
        read(tmp_path, SEVERAL, "frist")
    with pytest.raises(ReadError, match="no graph here"):
        find_graph(read_module(write(tmp_path, "import networkx\nnetworkx.Graph().add_node(1)")))


def test_a_subgraph_from_another_file_has_an_id_of_its_own(tmp_path):
    inner = write(tmp_path, "g = StateGraph(State).add_node(a)\ngraph = g.compile()", "inner.py")
    outer = read(tmp_path, 'import inner\ng = StateGraph(State).add_node("child", inner.graph)')

    assert (outer.id, outer.subgraphs["child"].id) == ("g", "inner.g")
    assert find_graph(read_module(inner), "inner.g").id == "g"


def test_a_parameters_class_tells_what_its_methods_do(tmp_path):
    body = """
        class Routes:
            def pick(self, state): return "a" if state else END
        def build(routes: Routes):
            return StateGraph(State).add_conditional_edges(START, routes.pick)
        """
    assert drawn(read(tmp_path, body)) == {"START?a", "START?END"}
