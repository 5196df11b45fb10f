"""Add to and remove from comma-separated items, keeping their layout and comments."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass

from edgewise_codegen.edits.patch import Patch, Positioned, Span, wrappable

Container = ast.Call | ast.Dict | ast.List | ast.Set | ast.Tuple | ast.Subscript | ast.ImportFrom

_CLOSER = re.compile(r"\s*\)")
_COMMA = re.compile(r"[ \t]*,[ \t]*")


@dataclass(frozen=True, slots=True)
class Items:
    """The arguments of a call, the members of a display or subscript, or an import's names.

    `nodes` stand for the items: those of a dict are its values.
    """

    patch: Patch
    container: Container
    nodes: list[ast.AST]
    spans: list[Span]

    @classmethod
    def of(cls, patch: Patch, container: Container) -> "Items":
        nodes: list[ast.expr | ast.keyword | ast.alias]
        match container:
            case ast.Call():
                nodes = sorted([*container.args, *container.keywords], key=patch.span)
            case ast.Dict():
                nodes = list(container.values)
            case ast.ImportFrom():
                nodes = list(container.names)
            case ast.Subscript(slice=inner):
                nodes = list(inner.elts) if isinstance(inner, ast.Tuple) else [inner]
            case _:
                nodes = list(container.elts)
        end = patch.span(container).end
        spans = [_with_brackets(patch, node, end) for node in nodes]
        if isinstance(container, ast.Dict):
            spans = [
                Span(
                    _with_brackets(patch, key, end).start if key else span.start - len("**"),
                    span.end,
                )
                for key, span in zip(container.keys, spans, strict=True)
            ]
        return cls(patch, container, list(nodes), spans)

    def append(self, *texts: str) -> None:
        patch = self.patch
        if not texts:
            return
        if not self.spans:
            patch.insert(patch.span(self.container).end - 1, ", ".join(texts))
            return
        last = self.spans[-1]
        if self._alone(last):
            trailing = patch.after(last.end)
            if not trailing:
                patch.splice(last.end, last.end, ",")
            lines = [f"{text}," for text in texts[:-1]] + [texts[-1] + trailing]
            below = patch.next_line(last.end)
            patch.splice(below, below, patch.indented(lines, last.start))
        elif len(self.spans) > 1 and not patch.before(last.start).strip():
            indent = patch.indent_at(last.start)
            patch.splice(last.end, last.end, "".join(f",\n{indent}{wrappable(t)}" for t in texts))
        else:
            patch.insert(last.end, "".join(f", {text}" for text in texts))

    def insert(self, index: int, text: str) -> None:
        if index == len(self.spans):
            self.append(text)
        elif self._alone(span := self.spans[index]):
            above = self.patch.line_start(span.start)
            self.patch.splice(above, above, self.patch.indented([f"{text},"], span.start))
        else:
            self.patch.insert(span.start, f"{text}, ")

    def remove(self, doomed: Collection[ast.AST]) -> None:
        """Remove some items. Call it once for a container, with all of them."""
        patch = self.patch
        kept = [index for index, node in enumerate(self.nodes) if node not in doomed]
        start, end = patch.span(self.container)
        if not kept and not isinstance(self.container, ast.Call) and not patch.comments(start, end):
            patch.splice(start + 1, end - 1, "")
            return
        for index, span in enumerate(self.spans):
            if self.nodes[index] not in doomed:
                continue
            comma = _COMMA.match(patch.text, span.end)
            stop = comma.end() if comma else span.end
            if self._alone(span):
                patch.drop_lines(*span)
            elif kept and index > kept[-1] and not patch.comments(*self._lead_up(index)):
                patch.splice(self.spans[index - 1].end, span.end, "")
            elif patch.after(stop):
                patch.splice(span.start, stop, "")
            else:
                left = patch.line_start(span.start) + len(patch.before(span.start).rstrip())
                patch.splice(left, span.end + len(patch.text[span.end : stop].rstrip()), "")
        if isinstance(self.container, ast.Tuple) and len(kept) == 1:
            survivor = self.spans[kept[0]]
            if not self._alone(survivor) and not _COMMA.match(patch.text, self.spans[-1].end):
                patch.splice(survivor.end, survivor.end, ",")

    def _lead_up(self, index: int) -> Span:
        return Span(self.spans[index - 1].end, self.spans[index].start)

    def _alone(self, span: Span) -> bool:
        """Whether an item has its lines to itself."""
        return not self.patch.before(span.start).strip() and self.patch.after(span.end) in ("", ",")


def _with_brackets(patch: Patch, node: Positioned, limit: int) -> Span:
    """An item with the brackets around it that close before `limit`, its container's end."""
    start, end = patch.span(node)
    while (closer := _CLOSER.match(patch.text, end)) and closer.end() < limit:
        opener = patch.text.rfind("(", 0, start)
        if patch.text[opener + 1 : start].strip():
            break
        start, end = opener, closer.end()
    return Span(start, end)


def keyword_of(call: ast.Call, *names: str) -> ast.keyword | None:
    return next((keyword for keyword in call.keywords if keyword.arg in names), None)


def set_keywords(patch: Patch, call: ast.Call, values: dict[str, str | None]) -> None:
    """Give each keyword argument that source text, or with `None` take it out."""
    items = Items.of(patch, call)
    present = {keyword.arg: keyword for keyword in call.keywords}
    if doomed := [present[name] for name in present if name and values.get(name, "") is None]:
        items.remove(doomed)
    given = {name: text for name, text in values.items() if text is not None}
    for name in given.keys() & present.keys():
        patch.replace(present[name].value, given[name])
    items.append(*(f"{name}={text}" for name, text in given.items() if name not in present))
