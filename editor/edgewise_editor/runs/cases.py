"""Many inputs with what each should give: one JSON object a line."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from edgewise.errors import GraphError, did_you_mean
from edgewise.graph.topology import END, START
from edgewise.host.protocol import Finished, Loaded, Request, Resume, Start
from edgewise.project import ProjectError, Target, parse_json, read_text
from edgewise.trace.diff import differences, shown
from edgewise.trace.store import RunStore
from edgewise_editor.runs.session import BlockingSession
from edgewise_editor.runs.site import HERE, Site

FIELDS = {
    "name": str,
    "input": dict,
    "expect": dict,
    "expected": dict,
    "answers": list,
    "path": list,
}
KIND_NAMES = {str: "a string", dict: "an object", list: "a list"}


@dataclass(frozen=True, slots=True)
class Case:
    """`expect` gives some keys of the final state, and `path` the outermost graph's nodes."""

    name: str
    line: int
    input: dict[str, Any]
    expect: dict[str, Any] = field(default_factory=dict)
    answers: tuple[Any, ...] = ()
    path: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    """The case has passed if there are no `problems`."""

    case: Case
    run: str | None
    problems: tuple[str, ...]


def read_cases(path: Path) -> list[Case]:
    whole = read_text(path)
    if whole.lstrip().startswith(("[", "{\n")):
        raise ProjectError(f"{path} must have each case on one line, with no list around them.")
    lines = enumerate(whole.split("\n"), 1)
    cases = [_case(parse_json(text, str(path), n), path, n) for n, text in lines if text.strip()]
    if not cases:
        raise ProjectError(f"{path} has no cases.")
    return cases


def run_cases(
    target: Target,
    cases: Iterable[Case],
    python: str | Path | None = None,
    like: Start | None = None,
    site: Site = HERE,
) -> Iterator[Verdict]:
    """Runs them in turn in one child, or in a new one after a crash. `like` gives other options."""
    with ExitStack() as stack:
        session = None
        for case in cases:
            if session is None or not session.alive:
                session = stack.enter_context(BlockingSession(target, python, site))
                _wait_until_loaded(session)
            finished = _perform(session, replace(like or Start({}), input=case.input))
            answers = list(case.answers)
            while finished.status == "paused" and len(answers) >= len(finished.questions):
                given = {question.id: answers.pop(0) for question in finished.questions}
                finished = _perform(session, Resume(finished.run or "", given))
            yield Verdict(case, finished.run, tuple(_problems(case, finished, answers, session)))


def _case(data: Any, path: Path, line: int) -> Case:
    place = f"{path}:{line}"
    if not isinstance(data, dict) or "input" not in data:
        example = '{"input": {"n": 1}, "expect": {"n": 2}}'
        raise ProjectError(f'{place}: a case is an object with "input", as in {example}.')
    for key, value in data.items():
        if key not in FIELDS:
            hint = did_you_mean(key, FIELDS) or f" It may have {', '.join(FIELDS)}."
            raise ProjectError(f'{place}: a case has no field "{key}".{hint}')
        if not isinstance(value, FIELDS[key]):
            raise ProjectError(f'{place}: "{key}" must be {KIND_NAMES[FIELDS[key]]}.')
    expect = data.get("expected", {}) | data.get("expect", {})
    nodes = tuple(map(str, data["path"])) if "path" in data else None
    name = data.get("name", f"line {line}")
    return Case(name, line, data["input"], expect, tuple(data.get("answers", ())), nodes)


def _wait_until_loaded(session: BlockingSession) -> None:
    for event in session.events():
        if isinstance(event, Loaded):
            return
        if isinstance(event, Finished) and event.failure:
            raise GraphError(event.failure.message)


def _perform(session: BlockingSession, request: Request) -> Finished:
    return next(event for event in session.perform(request) if isinstance(event, Finished))


def _problems(
    case: Case, finished: Finished, unused: list[Any], session: BlockingSession
) -> Iterator[str]:
    if finished.failure:
        yield finished.failure.message
        return
    for question in finished.questions:
        yield f'{question.node} asks {shown(question.value)}, and "answers" has no more.'
    if finished.status != "done":
        return
    if unused:
        yield f"No question took the answer {shown(unused[0])}."
    result = finished.result if isinstance(finished.result, dict) else {}
    found = {key: value for key, value in result.items() if key in case.expect}
    for change in differences(case.expect, found):
        yield f"{change.path}: expected {shown(change.a)}, got {shown(change.b)}"
    if case.path is not None and finished.run:
        with RunStore.at(session.root, session.site.store) as store:
            log = store.log(finished.run)
        ran = [log.tasks[id].node for step in log.steps_at("") if step.number for id in step.tasks]
        if ran != [node for node in case.path if node not in (START, END)]:
            yield f"path: expected {' -> '.join(case.path)}, got {' -> '.join(ran)}"
