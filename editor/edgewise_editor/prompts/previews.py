"""What a node would do with a sample text, as plain text. Nothing here calls a model."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from edgewise.nodes.chunks import chunk_prompts, split_text
from edgewise.nodes.faults import NodeFileError, PromptError
from edgewise.nodes.location import node_files
from edgewise.nodes.matching import find_hits
from edgewise.nodes.spec import NodeFile, Spec, load_node

SHOWN_CHUNKS = 50


@dataclass(frozen=True, slots=True)
class Passage:
    heading: str
    text: str


def prompt_preview(node: NodeFile, sample: str) -> list[Passage]:
    try:
        prompts = chunk_prompts(node, _sample_state(node, sample))
    except PromptError as error:
        advice = 'To give each key its own value, make the sample a JSON object: {"key": ...}.'
        return [Passage("Cannot be filled in", f"{error}\n\n{advice}")]
    if not prompts:
        return [Passage("No call", "The input is blank, so no model is asked.")]
    which = f", chunk 1 of {len(prompts)}" if len(prompts) > 1 else ""
    return [Passage(turn["role"].title() + which, turn["content"]) for turn in prompts[0]]


def chunks_preview(node: NodeFile, sample: str) -> list[Passage]:
    if not node.spec.input:
        return [Passage("Not cut", "The node has no input key, so it always makes one call.")]
    try:
        chunks = split_text(_sample_text(node, sample), node.spec.chunking)
    except PromptError as error:
        return [Passage("Too long", str(error))]
    shown = [
        Passage(f"Chunk {number} of {len(chunks)}, {len(chunk):,} characters", chunk)
        for number, chunk in enumerate(chunks[:SHOWN_CHUNKS], 1)
    ]
    hidden = len(chunks) - len(shown)
    return shown + ([Passage(f"And {hidden} more", "")] if hidden else [])


def match_preview(node: NodeFile, sample: str) -> list[Passage]:
    """How the node fares against all the project's others."""
    hits = find_hits(_sample_text(node, sample), _rivals(node))
    name = node.spec.name
    if not hits:
        verdict = Passage(
            "No rule matches", "A model picks by description, else the fallback runs."
        )
    elif hits[0].node == name:
        verdict = Passage(f"{name} wins", hits.pop(0).reason)
    elif any(hit.node == name for hit in hits):
        verdict = Passage(f"{name} matches, but {hits[0].node} wins", "")
    else:
        verdict = Passage(f"{name} does not match", "")
    return [verdict, *(Passage(f"{hit.node} matches", hit.reason) for hit in hits)]


def _rivals(node: NodeFile) -> Iterator[Spec]:
    for name, path in node_files(node.path.parents[2]).items():
        with suppress(NodeFileError):
            yield node.spec if name == node.spec.name else load_node(path).spec


def _sample_state(node: NodeFile, sample: str) -> dict[str, Any]:
    """A JSON object is a whole state. Any other sample is the input, and other keys are named."""
    with suppress(ValueError, RecursionError):
        state = json.loads(sample)
        if isinstance(state, dict) and state.keys() & node.variables:
            return state
    if node.spec.input:
        return {name: f"‹{name}›" for name in node.variables} | {node.spec.input: sample}
    return dict.fromkeys(node.variables, sample)


def _sample_text(node: NodeFile, sample: str) -> str:
    text = _sample_state(node, sample).get(node.spec.input or "")
    return text if isinstance(text, str) else sample
