"""Pick a node for a text by the `match` rules of each `node.yaml`."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from edgewise.nodes.spec import Spec

# Letters of the scripts that set every word apart: Latin, Greek and Cyrillic. The others run words
# together or attach particles to them, so a keyword in those is found anywhere.
_SPACED = "[0-9a-zß-öø-ԯḀ-῿]"
_URL = re.compile(r"(?:https?://|www\.)[^\s<>\"'`。、「」『』【】《》“”]+")


@dataclass(frozen=True, slots=True)
class Hit:
    """The keywords and URL patterns of one node that a text meets."""

    node: str
    priority: int
    keywords: tuple[str, ...]
    url_patterns: tuple[str, ...]

    @property
    def rule(self) -> Literal["url", "keyword"]:
        return "url" if self.url_patterns else "keyword"

    @property
    def reason(self) -> str:
        met = [f'URL pattern "{pattern}"' for pattern in self.url_patterns]
        met += (f'keyword "{keyword}"' for keyword in self.keywords)
        return f"{', '.join(met)} at priority {self.priority}"


def find_hits(text: str, specs: Iterable[Spec]) -> list[Hit]:
    """The nodes that match, best first: by priority, then most rules met, then the order given."""
    text = _fold(text)
    urls = {form for found in _URL.findall(text) for form in _url_forms(found)}
    hits = []
    for spec in specs:
        keywords = tuple(word for word in spec.match.keywords if _has_keyword(text, _fold(word)))
        patterns = tuple(
            pattern
            for pattern in spec.match.url_patterns
            if any(fnmatchcase(url, _fold(pattern)) for url in urls)
        )
        if keywords or patterns:
            hits.append(Hit(spec.name, spec.match.priority, keywords, patterns))
    return sorted(hits, key=lambda hit: (-hit.priority, -len(hit.keywords + hit.url_patterns)))


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _has_keyword(text: str, keyword: str) -> bool:
    stem = keyword.removesuffix("*") or keyword
    before = f"(?<!{_SPACED})" if re.match(_SPACED, stem[0]) else ""
    after = f"(?!{_SPACED})" if re.match(_SPACED, keyword[-1]) else ""
    return stem in text and re.search(before + re.escape(stem) + after, text) is not None


def _url_forms(found: str) -> set[str]:
    """A URL as a pattern may spell it: whole, or without its scheme, or also without "www."."""
    url = found.rstrip(".,;:!?)]")
    bare = url.split("://", 1)[-1]
    return {url, bare, bare.removeprefix("www.")}
