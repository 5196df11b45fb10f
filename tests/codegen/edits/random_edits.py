"""Edits picked at random from what a graph offers."""

import edgewise_codegen as edits
from edgewise import END, START

NAMES = [
    *("a", "b", "check", "list", "class", "State", "builder", "append", "END", "l", "two words"),
    *("3rd", "it's", 'say "hi"', "back\\slash", "{x}", "审核", "é", "# no", "a, b)"),
    "a_rather_long_name_that_fills_up_a_good_part_of_the_line",
    "一个很长很长很长很长很长很长很长很长的名字",
]
KEYS = ["count", "items", "notes", "merge", "é", "a_rather_long_key_that_fills_up_part_of_the_line"]
TYPES = ["str", "int", "list", "dict[str, list[int]]", "Literal['x', 'y'] | None", "datetime"]
REDUCERS = [None, None, "append", "merge", "operator.add"]


def random_edit(random, document, graph):
    topology, pick = document.graph(graph).topology, random.choice
    nodes = [node.name for node in topology.nodes]
    name, other = pick(NAMES), pick(NAMES)
    source, target = pick([START, *nodes]), pick([*nodes, END])
    offers = [
        edits.AddNode(graph, name),
        edits.AddNode(graph, other),
        edits.Connect(graph, source, target),
        edits.Connect(graph, source, target),
        edits.AddRouter(graph, source, None, pick([(), ((name, target),)])),
        edits.AddKey(graph, pick(KEYS), pick(TYPES), pick(REDUCERS)),
    ]
    if nodes:
        node = pick(nodes)
        some = tuple(random.sample(nodes, min(len(nodes), pick([1, 2, 2, 3]))))
        offers += [
            edits.RemoveNode(graph, node),
            edits.RenameNode(graph, node, name),
            edits.RenameNode(graph, node, other),
            edits.Batch(tuple(edits.RemoveNode(graph, one) for one in some)),
            edits.AddJoin(graph, some, target),
            edits.SetDefer(graph, node, pick([True, False])),
            edits.SetRetry(graph, node, pick([None, 2]), pick([None, 0.5])),
            edits.SetTimeout(graph, node, pick([None, 30])),
            edits.Duplicate(graph, some),
            edits.Extract(graph, some, name),
        ]
    offers += [edits.Inline(graph, node.name) for node in topology.nodes if node.subgraph]
    offers += [edits.SplitJoin(graph, join.sources, join.target) for join in topology.joins[:1]]
    if topology.edges:
        edge = pick(topology.edges)
        offers += [
            edits.Disconnect.of(graph, edge),
            edits.Reconnect(graph, edge, source=source),
            edits.Reconnect(graph, edge, target=target),
            edits.InsertNode(graph, edge, name),
            edits.EdgeToRouter(graph, edge),
        ]
    if topology.routers:
        router = pick(topology.routers)
        at = (graph, router.source, router.name)
        label = pick([edge.label for edge in router.edges if edge.label] or [name])
        offers += [
            edits.AddLabel(*at, name, target),
            edits.AddLabel(*at, other, target),
            edits.AddLabel(*at, target, target),
            edits.RenameLabel(*at, label, name),
            edits.RemoveLabel(*at, label),
            edits.RenameRouter(*at, name),
            pick([edits.RemoveRouter(*at), edits.RouterToEdge(*at, label)]),
        ]
    if topology.keys:
        key = pick(topology.keys).name
        offers += [
            edits.RemoveKey(graph, key),
            edits.RenameKey(graph, key, pick(KEYS)),
            edits.SetKeyType(graph, key, pick(TYPES)),
            edits.SetReducer(graph, key, pick(REDUCERS)),
        ]
    return pick(offers)
