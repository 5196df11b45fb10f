"""Keep the prompts that a `match_router` picks among in step with its table."""

import ast
from collections.abc import Collection, Mapping

from edgewise.graph.topology import Router
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.items import Items, keyword_of
from edgewise_codegen.edits.step import Step

MATCH_ROUTER = "match_router"
FALLBACK = "other"


class Candidates:
    """The list in a `match_router` call that is written out where the router is added."""

    def __init__(self, step: Step, router: Router, call: ast.Call, listed: ast.List) -> None:
        self.router, self.call = router, call
        self.written = {item.value: item for item in listed.elts if isinstance(item, ast.Constant)}
        self._step, self._listed = step, listed
        self._at = step.code.routers[router].call.site

    @classmethod
    def of(cls, step: Step, router: Router) -> "Candidates | None":
        call = step.code.routers[router].call.arguments.get("path")
        if not (isinstance(call, ast.Call) and syntax.last_name(call.func) == MATCH_ROUTER):
            return None
        named = keyword_of(call, "candidates")
        listed = named.value if named else next(iter(call.args[1:]), None)
        if not isinstance(listed, ast.List) or keyword_of(call, "root"):
            return None
        return cls(step, router, call, listed)

    @property
    def fallback(self) -> object:
        given = keyword_of(self.call, "fallback")
        return getattr(given and given.value, "value", None)

    def change(
        self, drop: Collection[str], add: Collection[str], relabel: Mapping[str, str]
    ) -> set[str]:
        """Give the labels that were dropped or added. Only a prompt's name can be added."""
        patch, find, written = self._step.patch(self._at), self._step.files.find_node, self.written
        items = Items.of(patch, self._listed)
        gone = [label for label in drop if label in written and label not in add]
        new = [label for label in add if label not in written and find(self._at.source.path, label)]
        if gone:
            items.remove([written[label] for label in gone])
        items.append(*map(patch.style.string, new))
        for label in relabel.keys() & written.keys():
            patch.replace(written[label], patch.style.string(relabel[label]))
        return {label for label in (*gone, *new) if label != self.fallback}
