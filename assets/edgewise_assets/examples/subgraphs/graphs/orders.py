"""Check an order and ship it, each in a graph of its own."""

from typing import Annotated, Literal, TypedDict

from edgewise import END, START, StateGraph, append

STOCK = {"lamp": 4, "desk": 0, "chair": 12}


class Order(TypedDict, total=False):
    item: str
    quantity: int
    address: str
    problems: Annotated[list[str], append]
    parcels: int
    status: str


def check_stock(order: Order) -> Order:
    left = STOCK.get(order["item"], 0)
    return {"problems": [] if left >= order["quantity"] else [f"only {left} in stock"]}


def check_address(order: Order) -> Order:
    return {"problems": [] if order.get("address") else ["no address"]}


def pack(order: Order) -> Order:
    return {"parcels": (order["quantity"] + 1) // 2}


def dispatch(order: Order) -> Order:
    return {"status": f"{order['parcels']} parcels sent to {order['address']}"}


def by_problems(order: Order) -> Literal["fine", "problems"]:
    return "problems" if order["problems"] else "fine"


def decline(order: Order) -> Order:
    return {"status": f"declined: {', '.join(order['problems'])}"}


# The two checks run at the same time.
checks = StateGraph(Order)
checks.add_node("check_stock", check_stock)
checks.add_node("check_address", check_address)
checks.add_edge(START, "check_stock")
checks.add_edge(START, "check_address")
checks.add_edge("check_stock", END)
checks.add_edge("check_address", END)

shipping = StateGraph(Order)
shipping.add_node("pack", pack)
shipping.add_node("dispatch", dispatch)
shipping.add_edge(START, "pack")
shipping.add_edge("pack", "dispatch")
shipping.add_edge("dispatch", END)

builder = StateGraph(Order)
builder.add_node("check", checks.compile())
builder.add_node("ship", shipping.compile())
builder.add_node("decline", decline)

builder.add_edge(START, "check")
builder.add_conditional_edges("check", by_problems, {"fine": "ship", "problems": "decline"})
builder.add_edge("ship", END)
builder.add_edge("decline", END)

graph = builder.compile()
