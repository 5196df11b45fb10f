"""`edgewise resume`: go on with a stored run in a new process."""

from pathlib import Path
from typing import Any

import click

from edgewise.errors import ResumeError
from edgewise.host.protocol import Finished, Question, Resume
from edgewise.host.recorded import launch_of, open_questions
from edgewise.project import project_root
from edgewise.trace.values import Value
from edgewise_editor.cli.following import conclude, follow, site_option
from edgewise_editor.cli.options import (
    RUN_HELP,
    json_value,
    with_python,
    with_quiet,
    with_store,
    with_temporal,
)
from edgewise_editor.runs.history import launch_in, store_here
from edgewise_editor.runs.session import BlockingSession


@click.command()
@click.argument("run", help=RUN_HELP)
@click.option("--answer", metavar="JSON|@FILE", help="The answer, or an object of answers by id.")
@with_python
@with_temporal
@with_store
@with_quiet
def resume(
    run: str,
    answer: str | None,
    python: str | None,
    temporal: str | None,
    store: str | None,
    quiet: bool,
) -> None:
    """Go on after a pause, a failure or a crash. A run on Temporal goes on there."""
    given = None if answer is None else json_value(answer, "--answer")
    root = project_root(Path.cwd())
    with store_here(store) as opened:
        log = opened.log(run)
        site = site_option(temporal or launch_of(log, Value.load).temporal, store)
        info, questions = log.info, open_questions(log)
        if answer is None and questions and info.status == "paused":
            state = {key: value.json() for key, value in log.state().items()}
            conclude(Finished("paused", info.id, state, questions), root, site)
        target, named = launch_in(root, log)
    if answer is not None and not questions:
        raise ResumeError(f"Run {info.id} is {info.status} and waits for no answer.")
    answers = {} if answer is None else _by_id(given, questions)
    follow(BlockingSession(target, python or named, site), Resume(info.id, answers), quiet)


def _by_id(answer: Any, questions: tuple[Question, ...]) -> dict[str, Any]:
    ids = {question.id for question in questions}
    if isinstance(answer, dict) and any(_is_like_an_id(key) for key in answer):
        return answer
    if len(ids) > 1:
        listed = ", ".join(f"{question.id} ({question.node})" for question in questions)
        raise click.BadParameter(
            f'{len(ids)} questions are open, so answer by id, as in {{"ID": JSON}}: {listed}.',
            param_hint="--answer",
        )
    return dict.fromkeys(ids, answer)


def _is_like_an_id(key: str) -> bool:
    """An answer to a question that is closed must be refused, not given to the next one."""
    return len(key) == 32 and not key.strip("0123456789abcdef")
