import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise import END, START, InMemorySaver, Send
from edgewise.graph.topology import DrawnEdges, Edge, Topology
from tests.runtime.graphs import THREAD, edges, line, says
from tests.runtime.random_graphs import UNATTENDED, random_graph


def test_an_expanded_topology_prefixes_nodes_and_targets_but_not_labels():
    inner = line(approve=says("a")).add_conditional_edges("approve", len, {"again": "approve"})
    topology = line(review=inner.compile()).compile().topology
    assert Topology.from_json(topology.to_json()) == topology
    expanded = topology.expanded()
    assert Edge("review::approve", "review::approve", "route", "again") in expanded.edges
    assert Edge("review::__start__", "review::approve") in expanded.edges
    assert Edge("review", END) in expanded.edges


def test_a_send_is_matched_to_the_table_entry_that_it_used():
    builder = line().add_node("work", says("work"))
    graph = builder.add_conditional_edges(START, lambda _: Send("work", {}), ["work"]).compile()
    drawn = DrawnEdges(graph.topology)
    matched = [drawn.match(crossing.edge) for crossing in graph.stream({}, stream_mode="edges")]
    assert matched == [Edge(START, END), Edge(START, "work", "route", "work")]


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32))
def test_the_stored_trace_holds_each_streamed_crossing_and_explains_each_task(number):
    module = random_graph(number, UNATTENDED).load()
    graph = module.builder.compile(InMemorySaver())
    streamed = edges(graph.stream(module.INPUT, THREAD, stream_mode="edges"))
    log = graph.checkpointer.store.log("last")
    assert sorted(edges(log.crossings), key=str) == sorted(streamed, key=str)
    ran = {task.node for task in log.tasks.values() if not task.node.endswith(START)}
    assert ran <= {crossing.target for crossing in log.crossings}


def test_a_stored_run_needs_only_the_standard_library():
    code = """if True:
        import sys
        before = set(sys.modules)
        from edgewise import *
        builder = StateGraph(MessagesState).add_edge(START, END)
        builder.compile(InMemorySaver()).invoke({"messages": "hi"}, {"thread_id": 1})
        new = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(new - sys.stdlib_module_names)
    """
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "{'edgewise'}"
    )
