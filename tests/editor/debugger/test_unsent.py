"""Text for a run is kept from the first key until it is sent."""

import pytest
from platformdirs import user_state_path
from PySide6.QtWidgets import QApplication

ASKS = """
    from pydantic import BaseModel, SecretStr

    class Login(BaseModel):
        pin: SecretStr

    class State(TypedDict, total=False):
        topic: str
        sizes: list[int]
        key: SecretStr
        login: Login
        messages: list
        said: Annotated[list, operator.add]

    builder = StateGraph(State)
    builder.add_node("ask", lambda who: {"said": [interrupt(f"Well, {who}?")]})
    builder.add_conditional_edges(START, lambda s: [Send("ask", x) for x in "ab"], ["ask"])
    graph = builder.compile()
"""


def on_disk():
    folder = user_state_path("edgewise") / "unsent"
    return " ".join(file.read_text() for file in folder.glob("*.json"))


@pytest.fixture
def tester(tester_with):
    return tester_with(ASKS)


@pytest.fixture
def after_kill(tester_of):
    """The user of the next window, where this one ended without a word once `text` was kept."""

    def after_kill(tester, text):
        tester.until(lambda: text in on_disk())
        for widget in QApplication.topLevelWidgets():
            widget.hide()
        return tester_of(tester.bench.file.path)

    return after_kill


def open_input(tester):
    tester.press("F5")
    tester.enter_dialog()
    return tester.control.dialog.form.fields


def test_an_input_comes_back_half_typed_and_is_gone_once_sent(tester, after_kill):
    open_input(tester)
    tester.fill("topic", "a long email")
    tester.fill("sizes", "[1, 2")
    tester = after_kill(tester, "[1, 2")
    fields = open_input(tester)
    assert (fields["topic"].text(), fields["sizes"].text()) == ("a long email", "[1, 2")
    tester.submit(sizes="[1]")
    tester.wait()
    assert tester.state["topic"] == "a long email"
    tester.until(lambda: not on_disk())


def test_an_input_as_json_comes_back_as_json(tester_with, after_kill):
    tester = tester_with(ASKS.replace("key: SecretStr", "").replace("login: Login", ""))
    open_input(tester)
    tester.click("Give Input as JSON")
    tester.fill("Input", '{"topic": unfinished')
    tester = after_kill(tester, "unfinished")
    open_input(tester)
    assert tester.find("Input").text() == '{"topic": unfinished'


def test_cancelling_drops_the_input(tester):
    open_input(tester)
    tester.fill("topic", "never mind")
    tester.until(on_disk)
    tester.press("Escape")
    tester.come_back()
    tester.until(lambda: not on_disk())
    assert open_input(tester)["topic"].text() == ""


def test_no_secret_that_is_typed_reaches_the_disk(tester):
    (tester.bench.root / ".env").write_text("SHOP_TOKEN=0123456789abcdef\n")
    open_input(tester)
    tester.fill("key", '"hunter"')
    tester.fill("login", '{"pin": "hunter"}')
    tester.fill("topic", "use 0123456789abcdef")
    tester.fill("sizes", "[77]")
    tester.until(lambda: "[77]" in on_disk())
    assert "hunter" not in on_disk()
    assert "0123456789" not in on_disk()
    tester.click("Give Input as JSON")
    tester.until(lambda: "[77]" not in on_disk())
    assert "hunter" not in on_disk()


def test_each_open_question_keeps_its_own_answer(tester, after_kill):
    tester.run()
    tester.fill("Answer", "one")
    tester.click("Next question")
    tester.fill("Answer", "two")
    tester.click("Next question")
    assert tester.find("Answer").text() == "one"
    tester = after_kill(tester, "two")
    for _ in "ab":
        tester.until(lambda: tester.card)
        tester.card.form.setFocus()
        tester.press("Return")
        tester.wait()
    assert sorted(tester.state["said"]) == ["one", "two"]
    tester.until(lambda: not on_disk())


def test_deleting_a_run_deletes_the_answer_that_it_never_got(tester):
    tester.run()
    tester.fill("Answer", "private")
    tester.until(on_disk)
    tester.control.delete([1])
    tester.until(lambda: not on_disk())


def test_a_chat_message_comes_back(tester, after_kill):
    tester.tab(tester.debugger.chat)
    tester.fill("Message", "where is my")
    tester = after_kill(tester, "where is my")
    assert tester.debugger.chat.entry.text() == "where is my"
