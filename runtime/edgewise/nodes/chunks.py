"""Cut a long text into the chunks that a prompt node sends one by one."""

from collections.abc import Mapping
from typing import Any

from semantic_text_splitter import MarkdownSplitter, TextSplitter

from edgewise.nodes.faults import PromptError
from edgewise.nodes.spec import Chunking, NodeFile

MAX_CHUNKS = 1000


def chunk_prompts(node: NodeFile, values: Mapping[str, Any]) -> list[list[dict[str, Any]]]:
    """One prompt for each chunk of the node's input; just one if it has no text as its input."""
    key = node.spec.input
    text = values.get(key) if key else None
    if key is None or not isinstance(text, str):
        return [node.messages(values)]
    chunks = split_text(text, node.spec.chunking)
    return [node.messages({**values, key: chunk}) for chunk in chunks]


def split_text(text: str, chunking: Chunking) -> list[str]:
    """No chunk for a blank text, the text itself if it is short, else pieces in their order."""
    size, overlap = chunking.max_chars, chunking.overlap
    if not text or text.isspace():
        return []
    if len(text) <= size or not chunking.enabled:
        return [text]
    # The first test is cheap and catches most; each chunk is a paid call, so the second is exact.
    _check_count(len(text) // (size - overlap) - 1, text)
    match chunking.strategy:
        case "by_paragraph":
            chunks = TextSplitter(size, overlap).chunks(text)
        case "by_section":
            chunks = MarkdownSplitter(size, overlap).chunks(text)
        case "by_length":
            starts = range(0, len(text) - overlap, size - overlap)
            chunks = [text[start : start + size] for start in starts]
    _check_count(len(chunks), text)
    return chunks


def _check_count(count: int, text: str) -> None:
    if count > MAX_CHUNKS:
        raise PromptError(
            f"A text of {len(text):,} characters makes more than the limit of {MAX_CHUNKS:,} "
            "chunks. Raise chunking.max_chars, or pass less text."
        )
