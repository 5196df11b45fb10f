"""Graphs to lay out."""

import random

from edgewise.graph.topology import END, START, Edge, Node, Router, Topology


def topology(*edges, nodes=()):
    """Each edge is "source target", or "source target label" for one from the source's router."""
    names = {"START": START, "END": END}
    made = []
    for source, target, *label in map(str.split, edges):
        ends = names.get(source, source), names.get(target, target)
        made.append(Edge(*ends, "route", label[0]) if label else Edge(*ends))
    return assembled(made, nodes)


def assembled(edges, nodes=()):
    edges = tuple(dict.fromkeys(edges))
    known = {name: Node(name) for edge in edges for name in (edge.source, edge.target)}
    known |= {node.name: node for node in nodes}
    routed = {}
    for edge in edges:
        if edge.kind == "route":
            routed.setdefault(edge.source, []).append(edge)
    return Topology(
        tuple(node for name, node in known.items() if name not in (START, END)),
        edges,
        tuple(Router(source, "choose", tuple(own)) for source, own in routed.items()),
    )


def random_topology(seed, size=9):
    """A tree from START, with loops, self-loops, short cuts and twin labels added."""
    chance = random.Random(seed)
    names = [f"node_{n}" + "_long" * chance.choice((0, 0, 0, 3)) for n in range(size)]
    edges = [Edge(START, names[0]), Edge(names[-1], END)]
    edges += [Edge(chance.choice(names[max(0, n - 3) : n]), names[n]) for n in range(1, size)]
    for source in chance.sample(names, size // 3):
        for label in chance.sample(["yes", "no", "try_again", "需要审核"], chance.randint(1, 3)):
            edges.append(Edge(source, chance.choice([*names, END]), "route", label))
    edges.append(Edge(*chance.choices(names, k=2), chance.choice(["goto", "send", "join"])))
    return assembled(edges)
