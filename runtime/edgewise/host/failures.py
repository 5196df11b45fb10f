"""An exception from user code as something to show: cause, place, traceback and remedy."""

import os
import shlex
import sys
import traceback
from collections.abc import Sequence
from importlib.util import find_spec

from edgewise.errors import GraphError, InvalidUpdateError
from edgewise.graph.topology import START, Topology
from edgewise.host.modules import is_users
from edgewise.host.protocol import Failure
from edgewise.host.recorded import node_under_way
from edgewise.trace.log import RunLog
from edgewise.trace.secrets import redact

# Imports whose distribution has another name than the module's with hyphens.
DISTRIBUTIONS = {
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "jwt": "pyjwt",
    "ruamel": "ruamel.yaml",
    "sklearn": "scikit-learn",
    "tavily": "tavily-python",
    "yaml": "pyyaml",
    "langgraph.checkpoint.sqlite": "langgraph-checkpoint-sqlite",
    "langgraph.checkpoint.postgres": "langgraph-checkpoint-postgres",
    "langgraph.checkpoint.redis": "langgraph-checkpoint-redis",
    "langgraph.store.postgres": "langgraph-checkpoint-postgres",
}
# What reducers and validators raise for a value that does not fit.
UNFIT = (AttributeError, LookupError, NotImplementedError, TypeError, ValueError)


def describe(error: BaseException, node: str | None = None) -> Failure:
    if isinstance(error, SyntaxError) and error.filename and is_users(error.filename):
        message = f"{error.filename}:{error.lineno}: {error.msg}"
        return Failure(redact(message), node, error.filename, error.lineno)
    report = traceback.TracebackException.from_exception(error)
    own = [frame for frame in report.stack if is_users(frame.filename)]
    path, line = (own[-1].filename, own[-1].lineno) if own else (None, None)
    place = f" ({os.path.basename(path)}:{line})" if path else ""
    if isinstance(error, GraphError):
        message = str(error) if str(error).endswith(")") else f"{error}{place}"
        return Failure(redact(message), node, path, line, kind=type(error).__name__)
    if isinstance(error, ModuleNotFoundError) and (install := _install_command(error.name or "")):
        message = f"{sys.executable} has no module {error.name}{place}. Install it: {install}"
        return Failure(message, node, path, line, install=install)
    cause = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    message = f"{node} raised {cause}{place}" if node else f"{cause}{place}"
    if own:
        del report.stack[: report.stack.index(own[0])]
    return Failure(
        redact(message), node, path, line, redact("".join(report.format())) if own else ""
    )


def culprit(log: RunLog, error: BaseException) -> str | None:
    """A failure inside a subgraph is that of each task around it, too."""
    kind = type(error).__name__
    failed = [task for task in log.tasks.values() if task.error and task.error.type == kind]
    if failed:
        return max(failed, key=lambda task: task.path.count(":")).node
    # These end a task from outside it, so it could not store them.
    return node_under_way(log) if kind in ("SystemExit", "NodeTimeoutError") else None


def put_down_to_input(
    failure: Failure, log: RunLog, topology: Topology, required: Sequence[str]
) -> Failure:
    """The failure of a new run as a refusal of its input, if the state could not be made of it."""
    nodes = [task for task in log.tasks.values() if task.node != START and task.start]
    in_a_node = any(task.status != "failed" for task in nodes)
    if in_a_node or failure.kind or failure.install or (failure.node and failure.path):
        return failure
    lacking = [key for key in required if key not in log.state() and key not in dict(log.input)]
    cause = failure.message.removeprefix(f"{START} raised ")
    routed = any(edge.source == START and edge.kind != "direct" for edge in topology.edges)
    at_start = failure.node == START and (not routed or cause.startswith("ValidationError"))
    if lacking and failure.node != START and log.last_step():
        message = f"The input lacks {', '.join(lacking)}."
    elif failure.node is None or at_start:
        message = f"The graph cannot take this input. {cause}"
    else:
        return failure
    return Failure(message, kind=InvalidUpdateError.__name__)


def _install_command(module: str) -> str | None:
    package = DISTRIBUTIONS.get(module) or ("." not in module and module.replace("_", "-"))
    if not package:
        return None
    python = f'"{sys.executable}"' if os.name == "nt" else shlex.quote(sys.executable)
    # An environment made by uv has no pip.
    if find_spec("pip") is None:
        return f"uv pip install --python {python} {package}"
    return f"{python} -m pip install {package}"
