"""One small workflow, written in the ways that people write them."""

PLAIN = '''\
"""Sort a message and answer it."""

from typing import Annotated, Literal, TypedDict

from edgewise import END, START, StateGraph, append


class State(TypedDict, total=False):
    text: str
    log: Annotated[list[str], append]


def read(state: State) -> State:
    return {"log": ["read"]}


def pick(state: State) -> Literal["easy", "hard"]:
    return "hard" if "?" in state["text"] else "easy"


def think(state: State) -> State:
    # "think" is only a word here.
    return {"log": ["think"]}


def answer(state: State) -> State:
    return {"log": ["answer"]}


builder = StateGraph(State)
builder.add_node("read", read)
builder.add_node("think", think)  # the slow one
builder.add_node("answer", answer)

# Wiring
builder.add_edge(START, "read")
builder.add_conditional_edges("read", pick, {"easy": "answer", "hard": "think"})
builder.add_edge("think", "answer")
builder.add_edge("answer", END)

graph = builder.compile()
'''

HEAD = PLAIN[: PLAIN.index("builder =")]
BY_NAME = HEAD.replace('"easy"', '"answer"').replace('"hard"', '"think"')

FUNCTION = (
    BY_NAME.replace("END, START, ", "")
    + """\
def build():
    flow = StateGraph(State)
    flow.add_node(read)
    flow.add_node(think)
    flow.add_node(answer)
    flow.set_entry_point("read")
    flow.add_conditional_edges("read", pick)  # by its Literal
    flow.add_edge("think", "answer")
    flow.set_finish_point("answer")
    return flow.compile()


graph = build()
"""
)

METHOD = (
    HEAD
    + """\
class Desk:
    def __init__(self):
        self.flow = StateGraph(State)
        self.add_nodes()
        self.flow.add_edge(start_key=START, end_key="read")
        self.flow.add_conditional_edges(
            source="read",
            path=self.choose,
            path_map={
                # Short questions
                "easy": "answer",
                "hard": "think"  # the rest
            }
        )
        self.flow.add_edge("think", "answer")

    def add_nodes(self):
        self.flow.add_node("read", read)
        self.flow.add_node("think", self.think)
        self.flow.add_node("answer", answer)

    def think(self, state):
        return {"log": ["think"]}

    def choose(self, state):
        return "hard" if "?" in state["text"] else "easy"


graph = Desk().flow.compile()
"""
)

CHAIN = (
    BY_NAME
    + """\
graph = (
    StateGraph(State)
    .add_node("read", read)
    .add_node("think", think)  # the slow one
    .add_node("answer", answer)
    # Wiring
    .add_edge(START, "read")
    .add_conditional_edges("read", pick, ["answer", "think"])
    .add_edge("think", "answer").add_edge("answer", END)
    .compile()
)
"""
)

CONSTANTS = """\
from typing import Annotated, TypedDict
from edgewise import END, START, StateGraph, append

READ, THINK = "read", "think"
ANSWER = "answer"

class State(TypedDict):
  text: str
  log: Annotated[list[str], append]

def pick(state):
  if "?" in state["text"]:
    return THINK
  return ANSWER

g = StateGraph(State)
g.add_node(READ, lambda state: {"log": ["读"]}); g.add_node(THINK, lambda state: {"log": ["想"]})
def answer(state):
  return {"log": ["答"]}
g.add_node(ANSWER, answer)
note = "é→"; g.add_edge(START, READ); g.add_edge(THINK, ANSWER)  # 两条边
g.add_conditional_edges(READ, pick, {THINK: THINK,
                                     ANSWER: ANSWER})
g.add_edge(ANSWER, END); graph = g.compile()
"""

COMMANDS = (
    HEAD.replace("START, ", "START, Command, ")
    + """\
def decide(state: State) -> Command[Literal["think", "answer"]]:
    if "?" in state["text"]:
        return Command(update={"log": ["think"]}, goto="think")
    return Command(goto="answer")


builder = StateGraph(State)
builder.add_node("read", decide)
builder.add_node("think", think)
builder.add_node("answer", answer)
builder.add_edge(START, "read")
builder.add_edge("think", "answer")
graph = builder.compile(interrupt_after=["answer"])
"""
)

WINDOWS = "\ufeff" + PLAIN.replace('"', "'").replace("    ", "\t").replace("\n", "\r\n").rstrip()

STYLES = {
    "plain": PLAIN,
    "function": FUNCTION,
    "method": METHOD,
    "chain": CHAIN,
    "constants": CONSTANTS,
    "commands": COMMANDS,
    "windows": WINDOWS,
}
