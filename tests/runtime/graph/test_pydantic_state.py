"""A function sees the same pydantic state whether it is validated whole or field by field."""

from collections import Counter
from functools import partial
from typing import Annotated

import pytest
from langgraph.graph import StateGraph as TheirGraph
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from edgewise import START, InvalidUpdateError, StateGraph, append
from tests.runtime.graphs import line


class Item(BaseModel):
    size: int


class Plain(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)
    n: int = 0
    word: str = "default"
    items: list[Item] = []
    numbers: list[int] = Field(default_factory=lambda: [7])
    seen: Annotated[list, append] = []

    @property
    def double(self):
        return self.n * 2

    def count_up(self):
        self.n += 1


class WithInfo(Plain):
    @field_validator("word")
    @classmethod
    def numbered(cls, word, info):
        return f"{word} {info.data['n']}"


class After(Plain):
    @model_validator(mode="after")
    def numbered(self):
        self.word = f"{self.word} {self.n}"
        return self


class Before(Plain):
    @model_validator(mode="before")
    @classmethod
    def numbered(cls, values):
        return {**values, "word": str(values.get("n"))}


class PostInit(Plain):
    def model_post_init(self, context):
        self.word = str(self.n)


class OwnInit(Plain):
    def __init__(self, **values):
        super().__init__(**{**values, "word": str(values.get("n"))})


class DefaultFromOthers(Plain):
    numbers: list[int] = Field(default_factory=lambda values: [values["n"]])


def sees(*values):
    return {"seen": [repr(values)]}


def by_name(name, state):
    return sees(getattr(state, name))


def changes_its_copy(state):
    state.numbers.append(1)
    return sees(state.numbers)


def calls_a_method(state, name="count_up"):
    before = state.n
    getattr(state, name)()
    return sees(before, state.n)


class Agent:
    def look(self, state):
        return sees(state.n, state.word, state.items, getattr(state, "lacking", None))


NODES = [
    lambda state: {"n": "3", "word": " padded ", "items": [{"size": "4"}]},
    lambda state: sees(state.n, state.word, state.items, state.numbers),
    lambda state: {"n": state.n + 1},
    partial(by_name, "word"),
    changes_its_copy,
    changes_its_copy,
    partial(by_name, "double"),
    partial(by_name, "model_fields_set"),
    calls_a_method,
    lambda state: sees(state.n, state.numbers),
    Agent().look,
    lambda state: sees(type(state), state.model_dump(exclude={"seen"})),
    lambda state: sees(getattr(state, "word", None), len(state.items)),
]


@pytest.mark.parametrize(
    "model", [Plain, WithInfo, After, Before, PostInit, OwnInit, DefaultFromOthers]
)
def test_each_node_sees_what_it_would_on_langgraph(model):
    def seen_on(engine):
        builder = engine(model).add_sequence([(f"n{i}", node) for i, node in enumerate(NODES)])
        seen = builder.add_edge(START, "n0").compile().invoke({"n": 1})["seen"]
        # A set prints in no fixed order.
        return [sorted(text) if text.startswith("({") else text for text in seen]

    assert seen_on(StateGraph) == seen_on(TheirGraph)


def test_a_field_that_is_neither_read_nor_written_is_not_validated_again():
    calls = Counter()

    class Counted(BaseModel):
        n: int = 0
        pages: list[str] = []

        @field_validator("pages")
        @classmethod
        def count(cls, pages):
            calls["pages"] += 1
            return pages

    nodes = {f"n{i}": lambda state: {"n": state.n + 1} for i in range(10)}
    assert line(Counted, **nodes).compile().invoke({"pages": ["one"]})["n"] == 10
    assert calls == {"pages": 1}


def test_a_bad_write_fails_its_node_though_nobody_reads_it():
    graph = line(Plain, a=lambda s: {"n": s.n}, b=lambda s: {"items": [{"size": "x"}]}).compile()
    with pytest.raises(InvalidUpdateError, match=r'b wrote a value to "items\.0\.size"'):
        graph.invoke({"n": 1})


def test_a_required_field_is_missed_though_nobody_reads_it():
    class Needy(BaseModel):
        n: int = 0
        needed: str

    with pytest.raises(ValidationError, match="needed"):
        line(Needy, a=lambda state: {"n": state.n + 1}).compile().invoke({"n": 1})
