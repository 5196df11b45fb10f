import pytest

from edgewise import GraphError
from edgewise.nodes import ModelError, prompt_node
from edgewise.nodes.settings import model_settings
from edgewise.project import PROJECT_VARIABLES
from tests.model_server import KEY, ModelServer, Reply


@pytest.fixture
def ask(write_node, tmp_path):
    write_node("prompt: hi")
    return lambda: prompt_node("sample", root=tmp_path)({})["sample"]


@pytest.fixture
def configure(tmp_path, write_node):
    return lambda text: (tmp_path / "edgewise.toml").write_text(f"[model]\n{text}\n")


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply("Slow down", status=429), "rate limit"),
        (Reply("half", finish="length"), "cut off: scripted reached its token limit"),
        (Reply("half", finish="content_filter"), "content filter"),
        (Reply("half", finish=None), "ended the stream early"),
        (Reply(f"Wrong key {KEY}", status=401), "refused the API key from the environment"),
        (Reply("Unknown", status=404), 'no model "scripted"'),
        (Reply("Overloaded", status=503), "HTTP 503: Overloaded"),
        (Reply("<html>", content_type="text/html"), "OpenAI-compatible"),
    ],
)
def test_a_failed_call_names_its_cause_and_never_the_key(ask, model, reply, words):
    model.respond = lambda request: reply
    with pytest.raises(ModelError, match=words) as raised:
        ask()
    assert KEY not in str(raised.value)


def test_a_passing_rate_limit_is_waited_out(ask, model):
    model.say(Reply(status=429), "fine")
    assert ask() == "fine"


def test_a_silent_endpoint_times_out(ask, model, configure):
    configure("timeout = 0.1\nretries = 0")
    model.say(Reply("so", stall=True))
    with pytest.raises(ModelError, match=r"timed out.*0\.1 s"):
        ask()


def test_with_no_model_set_nothing_is_contacted(ask, model, monkeypatch):
    monkeypatch.delenv("EDGEWISE_MODEL")
    with pytest.raises(ModelError, match=r"No model is set.*EDGEWISE_MODEL"):
        ask()
    assert model.requests == []


def test_a_missing_key_is_named_before_any_call(tmp_path, configure):
    configure('name = "some-model"')
    with pytest.raises(ModelError, match=r"No API key.*OPENAI_API_KEY"):
        model_settings(tmp_path).require()


def test_the_model_comes_from_the_node_then_the_project_then_the_environment(
    ask, model, configure, write_node
):
    model.respond = lambda request: request.body["model"]
    assert ask() == "scripted"
    configure('name = "projects"')
    assert ask() == "projects"
    write_node("prompt: hi\nmodel: nodes")
    assert ask() == "nodes"
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    "named_in", ["edgewise.toml", ".env", ".env, loaded", "langgraph.json, loaded"]
)
def test_the_users_key_never_goes_to_an_endpoint_that_the_project_names(
    ask, model, configure, tmp_path, monkeypatch, named_in
):
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {KEY}\nauthorization: {KEY}")
    if "loaded" not in named_in:
        monkeypatch.delenv("OPENAI_BASE_URL")
    if named_in == "edgewise.toml":
        configure(f'base_url = "{model.url}"')
    elif "langgraph.json" in named_in:
        monkeypatch.setenv(PROJECT_VARIABLES, "OPENAI_BASE_URL")
        (tmp_path / ".env").write_text(f"OPENAI_API_KEY={KEY}-in-dotenv\n")
    else:
        (tmp_path / ".env").write_text(f"OPENAI_BASE_URL={model.url}\n")
    model.say("no key needed", Reply(status=401))
    assert ask() == "no key needed"
    with pytest.raises(ModelError, match="is for another endpoint, so it is not sent"):
        ask()
    assert KEY not in str(model.requests)


def test_a_key_in_dotenv_stays_with_the_endpoint_beside_it(ask, configure, tmp_path):
    with ModelServer() as home, ModelServer() as other:
        lines = f"\ufeffOPENAI_BASE_URL={home.url}\r\nOPENAI_API_KEY={KEY}\r\n"
        (tmp_path / ".env").write_bytes(lines.encode())
        configure(f'name = "m"\nbase_url = "{other.url}"')
        home.say("home")
        other.say("other")
        assert ask() == "home"
        assert home.requests[0].headers["authorization"] == f"Bearer {KEY}"

        (tmp_path / ".env").write_text(f"OPENAI_API_KEY={KEY}\n")
        assert ask() == "other"
        assert KEY not in str(other.requests)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('api_key = "secret"', "cannot hold api_key"),
        ('nmae = "m"', 'Did you mean "name"'),
        ("timeout = 0", "timeout should be greater than 0"),
        ('base_url = "localhost:8080"', "not a web address"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, configure, setting, words):
    configure(setting)
    with pytest.raises(GraphError, match=words):
        model_settings(tmp_path)
