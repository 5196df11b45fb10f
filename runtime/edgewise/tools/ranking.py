"""Orders tools by how well their descriptions fit a request: by words, or by meaning."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, Protocol, TypeVar

from edgewise.packages import require_packages
from edgewise.tools.faults import ToolError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# Shared words count beside meaning, for the names and scripts that a model does not know.
WEIGHT_OF_WORDS = 0.25
MOST_WORDS = 500

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FILLER = re.compile(
    "an?|and|are|at|be|by|can|do|does|for|from|how|i|in|is|it|its|me|my|of|on|or|our|please|s"
    "|that|the|this|to|we|what|will|with|you|[的了吗呢吧我你请帮把一下个是]"
)


class Described(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str: ...

    @property
    def input_schema(self) -> Mapping[str, Any]: ...


T = TypeVar("T", bound=Described)


def rank(request: str, tools: Sequence[T], embeddings: bool | str = False) -> list[tuple[T, float]]:
    """Best first. By words, a tool that shares none with the request is left out."""
    scores = dict(_bm25(request, tools))
    if embeddings:
        model = DEFAULT_MODEL if embeddings is True else embeddings
        asked, weight = _vector(model, request), WEIGHT_OF_WORDS / max(scores.values(), default=1)
        for index, tool in enumerate(tools):
            text = f"{_CAMEL.sub(' ', tool.name).replace('_', ' ')}: {tool.description}"
            scores[index] = float(asked @ _vector(model, text)) + weight * scores.get(index, 0)
    return [(tools[i], scores[i]) for i in sorted(scores, key=lambda i: (-scores[i], i))]


def _bm25(request: str, tools: Sequence[Described]) -> list[tuple[int, float]]:
    words = list(dict.fromkeys(_words(request)))[:MOST_WORDS]
    if not words:
        return []
    texts = ((tool.name, tool.description, _parameters(tool.input_schema)) for tool in tools)
    rows = [(index, *(" ".join(_words(t)) for t in row)) for index, row in enumerate(texts)]
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE t USING fts5(a, b, c, tokenize='porter unicode61')")
        index.executemany("INSERT INTO t(rowid, a, b, c) VALUES (?, ?, ?, ?)", rows)
        query = " OR ".join(f'"{word}"' for word in words)
        return list(index.execute("SELECT rowid, -bm25(t, 2, 1, 0.5) FROM t(?)", [query]))


def _words(text: str) -> Iterator[str]:
    """Scripts without spaces give each character and each pair of neighbours."""
    for found in _WORD.finditer(_CAMEL.sub(" ", unicodedata.normalize("NFKC", text)).lower()):
        run = found[1]
        words = [*run, *map("".join, pairwise(run))] if run else [found[0]]
        yield from (word for word in words if not _FILLER.fullmatch(word))


def _parameters(schema: Mapping[str, Any]) -> str:
    return " ".join(
        f"{name} {part.get('description', '') if isinstance(part, dict) else ''}"
        for name, part in (schema.get("properties") or {}).items()
    )


@lru_cache(maxsize=4096)
def _vector(model: str, text: str) -> Any:
    [vector] = _model(model).embed([text])
    return vector / (vector @ vector) ** 0.5


@cache
def _model(name: str) -> Any:
    """One that fastembed lists, or one on Hugging Face with `onnx/model.onnx` and mean pooling."""
    require_packages("Ranking by embeddings", {"fastembed": "fastembed"})
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from huggingface_hub.constants import HF_HUB_CACHE

    if all(known["model"] != name for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), dim=0)
    try:
        return TextEmbedding(name, cache_dir=HF_HUB_CACHE)
    except ValueError as error:
        raise ToolError(f"The embedding model {name} cannot be loaded: {error}") from None
