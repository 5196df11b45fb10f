"""Tell a job posting from an invoice, and extract its fields.

The wiring is here; each prompt is in nodes/<name>/node.yaml. This needs a model: see edgewise.toml.
"""

from typing import Any, TypedDict

from edgewise import END, START, StateGraph
from edgewise.nodes import match_router, prompt_node


class State(TypedDict, total=False):
    text: str
    job: dict[str, Any] | None
    invoice: dict[str, Any] | None
    note: str


builder = StateGraph(State)
builder.add_node("extract_job", prompt_node("extract_job"))
builder.add_node("extract_invoice", prompt_node("extract_invoice"))
builder.add_node("take_note", prompt_node("take_note"))

builder.add_conditional_edges(
    START,
    match_router("text", ["extract_job", "extract_invoice"], fallback="take_note"),
    {"extract_job": "extract_job", "extract_invoice": "extract_invoice", "take_note": "take_note"},
)
builder.add_edge("extract_job", END)
builder.add_edge("extract_invoice", END)
builder.add_edge("take_note", END)

graph = builder.compile()
