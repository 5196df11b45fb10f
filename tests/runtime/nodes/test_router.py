import pytest

from edgewise.nodes import PromptError, match_router


@pytest.fixture
def route(write_node, tmp_path):
    rules = {
        "bill": "{keywords: [invoice*, amount due, счёт, 请求书, 청구서], priority: 60}",
        "job": "{keywords: [jd, c++, 招聘], priority: 90, "
        'url_patterns: ["*/jobs/*", "work.example/*"]}',
    }
    for name, match in rules.items():
        write_node(f"description: About a {name}\nprompt: hi\nmatch: {match}", name)
    return match_router("text", rules, fallback="other", choice="pick", root=tmp_path)


@pytest.mark.parametrize(
    ("text", "picked", "rule"),
    [
        ("Two INVOICES", "bill", "keyword"),
        ("the amount\n  due", "bill", "keyword"),
        ("Ваш СЧЁТ готов", "bill", "keyword"),
        ("청구서를 보냅니다", "bill", "keyword"),
        ("我们正在招聘工程师", "job", "keyword"),
        ("看看这个ＪＤ吧", "job", "keyword"),
        ("knows C++.", "job", "keyword"),
        ("an invoice for the JD", "job", "keyword"),
        ("见https://a.example/Jobs/12。", "job", "url"),
        ("(https://www.work.example/12)", "job", "url"),
        ("install the jdk in /jobs/ now", "other", "fallback"),
        ("", "other", "fallback"),
    ],
)
def test_rules_pick_without_a_model(route, notes, text, picked, rule):
    assert route({"text": text}) == picked
    assert notes.of("match")[0]["rule"] == rule


def test_the_trace_names_the_winning_rule(route, notes, model):
    route({"text": "招聘"})
    assert notes.of("match")[0]["reason"] == 'keyword "招聘" at priority 90'
    assert model.requests == []


@pytest.mark.parametrize(
    ("answer", "picked", "rule"), [("bill", "bill", "model"), ("(none)", "other", "fallback")]
)
def test_a_model_picks_by_description_when_no_rule_does(route, notes, model, answer, picked, rule):
    model.say({"node": answer})
    assert route({"text": "Please pay"}) == picked
    assert notes.of("match")[0]["rule"] == rule
    assert "bill: About a bill" in model.requests[0].body["messages"][0]["content"]


def test_an_explicit_choice_comes_first(route):
    assert route({"text": "招聘", "pick": "bill"}) == "bill"
    with pytest.raises(PromptError, match='Did you mean "bill"'):
        route({"text": "招聘", "pick": "bil"})


def test_a_state_without_the_text_is_an_error(route):
    with pytest.raises(PromptError, match='needs text under "text"'):
        route({"body": "招聘"})
