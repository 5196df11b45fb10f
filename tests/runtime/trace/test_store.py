import os
import sqlite3
import stat
from contextlib import closing
from typing import Annotated, TypedDict

import pytest
from pydantic import BaseModel, SecretBytes, SecretStr

from edgewise import Command, ResumeError, SqliteSaver, StoreError, append, interrupt, note
from edgewise.engine.hooks import Hooks
from edgewise.trace.store import Origin, RunStore
from tests.runtime.graphs import THREAD, line, says

KEY = 'sk-"odd"\\é-0123456789'


@pytest.fixture(autouse=True)
def secrets_are_forgotten_afterwards(monkeypatch):
    monkeypatch.setattr("edgewise.trace.secrets._withheld_in_process", set())


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a folder" / "runs.db"


@pytest.fixture
def saver(file):
    with SqliteSaver(file) as saver:
        yield saver


def stored_bytes(file):
    return b"".join(path.read_bytes() for path in file.parent.rglob("*") if path.is_file())


def asks(state):
    return {"log": [interrupt("?")]}


def test_the_log_tells_who_wrote_what_and_the_state_at_each_step(saver):
    def count(state):
        note("print", "counting")
        return {"n": 2}

    line(a=says("a"), count=count, b=says("b")).compile(saver).invoke({"n": 1}, THREAD)
    log = saver.store.log("last")
    assert [log.state(step)["n"].load() for step in log.steps] == [1, 1, 2, 2]
    [change] = log.diff(log.steps[2])
    assert (change.key, change.before.load(), change.after.load()) == ("n", 1, 2)
    assert log.writer_of("log").node == "b"
    assert log.writer_of("log", log.steps[2]).node == "a"
    assert log.input_of(log.tasks["count:2"])["log"].load() == ["a"]
    assert [note.data.load() for note in log.tasks["count:2"].notes] == ["counting"]
    assert "def line" in saver.store.source("last")
    assert [node.name for node in saver.store.topology("last").nodes] == ["a", "count", "b"]


def test_a_live_run_is_followed_from_another_connection(saver, file):
    events = line(a=says("a"), b=says("b")).compile(saver).stream({}, THREAD)
    next(events)
    with RunStore.open(file) as store:
        log = store.log("last")
        assert log.info.status == "running"
        assert not log.refresh()
        list(events)
        assert [crossing.source for crossing in log.refresh().crossings] == ["b"]
        assert log.info.status == "done"


def test_runs_are_found_searched_and_deleted(saver, file):
    graph = line(a=says("a")).compile(saver)
    for word in ("发票 first", "second" * 2000):
        graph.invoke({"summary": word}, THREAD)
    store = saver.store
    [first] = store.runs(search="发票 DONE")
    assert store.run(first.id[:8]) == store.run("1") == first
    store.delete(1)
    assert graph.get_state(THREAD).values["log"] == ["a", "a"]
    store.delete("last")
    with pytest.raises(StoreError, match="no run 2"):
        store.run(2)
    saver.close()
    assert b"second" not in stored_bytes(file)


def test_a_large_value_is_stored_once_and_previewed_without_loading(saver, file):
    line(a=lambda state: {"summary": state["value"]}).compile(saver).invoke(
        {"value": "x" * 10**6}, THREAD
    )
    value = saver.store.log("last").state()["summary"]
    saver.store._backend._db.execute("DELETE FROM blobs")
    assert (value.size, value.preview(6)) == (10**6 + 2, '"xxxx…')
    saver.close()
    assert file.stat().st_size < 1.2e6


def test_a_secret_of_the_environment_is_stored_by_name_and_read_again(saver, file, monkeypatch):
    def login(state):
        monkeypatch.setenv("SHOP_API_KEY", KEY)
        for piece in (KEY[:14], KEY[14:]):
            note("token", piece)
        return {"value": [f"Bearer {KEY}", {KEY: b"\xff" + KEY.encode()}, SecretStr(KEY)]}

    def fails_once(state):
        if os.environ["SHOP_API_KEY"] == KEY:
            raise ValueError(f"refused {KEY!r}")

    graph = line(login=login, use=fails_once).compile(saver)
    with pytest.raises(ValueError):
        graph.invoke({}, THREAD)
    assert b"23456789" not in stored_bytes(file)
    assert saver.store.log("last").state()["value"].json()[0] == "Bearer «SHOP_API_KEY»"
    monkeypatch.delenv("SHOP_API_KEY")
    with pytest.raises(ResumeError, match="SHOP_API_KEY, which is not set"):
        graph.invoke(None, THREAD)
    monkeypatch.setenv("SHOP_API_KEY", "a-rotated-key")
    restored = [
        "Bearer a-rotated-key",
        {"a-rotated-key": b"\xffa-rotated-key"},
        SecretStr("a-rotated-key"),
    ]
    assert graph.invoke(None, THREAD)["value"] == restored


class Login(BaseModel):
    hint: str
    password: SecretStr


def test_any_other_secretstr_is_withheld_and_a_resume_says_so(saver, file):
    graph = line(a=asks).compile(saver)
    login = Login(hint="it is hunter2-hunter2", password="hunter2-hunter2")
    graph.invoke({"summary": "hunter2-hunter2", "value": login}, THREAD)
    assert b"hunter2" not in stored_bytes(file)
    with pytest.raises(ResumeError, match=r"SecretStr.*withheld"):
        graph.invoke(Command(resume="yes"), THREAD)
    again = Command(resume="yes", update={"summary": "", "value": login})
    assert graph.invoke(again, THREAD)["log"] == ["yes"]
    assert b"hunter2" not in stored_bytes(file)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_the_store_is_for_its_owner_only(saver, file):
    events = line(a=says("a"), b=says("b")).compile(saver).stream({}, THREAD)
    next(events)
    paths = list(file.parent.rglob("*"))
    assert len(paths) == 5
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    events.close()


def run_sql(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: run_sql(file, "PRAGMA user_version = 2"), "newer Edgewise"),
        (lambda file: run_sql(file, "PRAGMA application_id = 0"), "not an Edgewise run store"),
        (lambda file: file.write_text("Some notes.\n" * 99), "damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:9000]), "damaged"),
        (lambda file: file.write_bytes(file.read_bytes().replace(b"apple", b"ample")), "damaged"),
        (lambda file: run_sql(file, "ALTER TABLE runs RENAME status TO state"), "damaged"),
        (lambda file: run_sql(file, "DELETE FROM log WHERE id & 0xFFFF = 2"), "damaged"),
    ],
)
@pytest.mark.parametrize("input", [{}, Command(resume="yes")])
def test_a_newer_or_damaged_store_is_refused_and_left_untouched(saver, file, spoil, message, input):
    graph = line(a=says("apple"), b=asks).compile(saver)
    graph.invoke({}, THREAD)
    saver.close()
    spoil(file)
    before = file.read_bytes()
    with pytest.raises(StoreError, match=message):
        graph.invoke(input, THREAD)
    saver.close()
    assert file.read_bytes() == before


@pytest.mark.parametrize("password", ["hunter2", "hunter2-and-longer"])
def test_plain_text_given_for_a_secretstr_field_is_withheld_too(saver, file, password):
    class Account(BaseModel):
        token: SecretStr | None = None
        login: Login | None = None

    graph = line(Account, a=lambda state: {"login": {"hint": "", "password": password + "!"}})
    assert graph.compile(saver).invoke({"token": password}, THREAD)["token"] == password
    assert b"hunter2" not in stored_bytes(file)


class Database(TypedDict):
    host: str
    password: SecretStr


class Vault(TypedDict, total=False):
    login: Login
    databases: dict[str, Database]
    tokens: Annotated[list[SecretStr], append]
    raw: SecretBytes


@pytest.mark.parametrize(
    "write",
    [
        {"login": {"password": "hunter2-but-no-hint"}},
        {"databases": {"main": {"host": "localhost", "password": "hunter2"}}},
        {"tokens": "hunter2-alone"},
        {"tokens": {"__overwrite__": ["hunter2"]}},
        {"raw": b"hunter2-in-bytes"},
    ],
)
@pytest.mark.parametrize("as_edit", [False, True])
def test_a_declared_secret_is_withheld_in_whatever_form_it_comes(saver, file, write, as_edit):
    graph = line(Vault, a=lambda state: None).compile(saver)
    hooks = Hooks(gate=lambda at: at.step or at.edit(write)) if as_edit else None
    graph.invoke({} if as_edit else write, THREAD, hooks=hooks)
    assert write.keys() <= saver.store.log("last").state().keys()
    assert b"hunter2" not in stored_bytes(file)
    assert (b"localhost" in stored_bytes(file)) == ("databases" in write)


@pytest.mark.parametrize("text", ["{}" + "!" * 60, "!" * 60 + "{}"])
def test_a_secret_that_pydantics_error_cuts_in_two_is_withheld(saver, file, monkeypatch, text):
    monkeypatch.setenv("SHOP_API_KEY", key := "hunter2-" * 6)
    with pytest.raises(ValueError, match="hunter2"):
        line(a=lambda state: Login(hint=text.format(key))).compile(saver).invoke({}, THREAD)
    assert "input_value=«SHOP_API_KEY»" in saver.store.run("last").error
    assert b"hunter2" not in stored_bytes(file)


def test_a_secret_that_has_left_the_state_is_not_needed(saver):
    def forget(state):
        del state["value"]["key"]

    graph = line(forget=forget, a=asks).compile(saver)
    secret = "once-a-secret"
    graph.invoke({"value": {"keep": 1, "key": [SecretStr(secret), secret]}}, THREAD)
    assert graph.invoke(Command(resume="yes"), THREAD)["value"] == {"keep": 1}


def test_a_text_that_grew_in_many_steps_is_read_at_each_of_them(saver):
    state = {"text": "é" * 300}
    writer = saver.store.begin(Origin(), state=state)
    for number in range(600):
        state = {"text": f"{state['text']} {number}"}
        writer.step("", number, state, [], [])
    writer.finish("done")
    log = saver.store.log("last")
    assert log.state()["text"].load() == state["text"]
    assert log.state(log.steps[300])["text"].load().endswith(" 299 300")
