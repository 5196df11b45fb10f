"""`pytest --edge-cov`: the edges that no test crossed."""

import os
from collections import Counter
from dataclasses import astuple
from typing import Any

import pytest

from edgewise.graph.topology import Edge
from edgewise.host.finding import OPENED
from edgewise.testing.crossings import Crossings
from edgewise.trace.coverage import Coverage, edge_text

NAME = "edge-coverage"
Row = tuple[str, int, tuple[Any, ...], int]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("edgewise")
    group.addoption("--edge-cov", action="store_true", help="Report edges that no test crossed.")
    group.addoption(
        "--edge-cov-fail-under",
        type=float,
        metavar="PERCENT",
        help="Report them, and fail if less than this share of edges was crossed.",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This early, because a `conftest.py` may build graphs as it is imported."""
    options = early_config.known_args_namespace
    if options.edge_cov or options.edge_cov_fail_under is not None:
        report = EdgeReport(early_config, options.edge_cov_fail_under)
        early_config.pluginmanager.register(report, NAME)


def pytest_unconfigure() -> None:
    """Before Python waits for threads to end, as a factory may have started one."""
    OPENED.close()


class EdgeReport:
    def __init__(self, config: pytest.Config, threshold: float | None) -> None:
        self._config = config
        self._threshold = threshold
        self._crossings = Crossings()
        self._crossings.start()
        self._test_files: set[Any] = set()
        self._graphs: dict[str, Counter[Edge]] = {}
        self._percent: float | None = None

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._test_files.add(item.path.resolve())

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._add(getattr(node, "workeroutput", {}).get(NAME, ()))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        rows: list[Row] = [
            (str(file), line, astuple(edge), count)
            for (file, line), tally in self._crossings.tallies.items()
            if file not in self._test_files and file.name != "conftest.py"
            for edge, count in tally.counts.items()
        ]
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[NAME] = rows
            return
        self._add(rows)
        counts = [count for graph in self._graphs.values() for count in graph.values()]
        self._percent = 100 * sum(map(bool, counts)) / len(counts) if counts else None
        if self._is_short() and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("edge coverage")
        write = terminalreporter.write_line
        for place, counts in sorted(self._graphs.items()):
            missed = Coverage(counts).missed
            write(f"{place}  {len(counts) - len(missed)} of {len(counts)} edges")
            for edge in missed:
                write(f"    never crossed: {edge_text(edge)}")
        if self._percent is None:
            write("The tests compiled no graph outside their own files.")
        else:
            write(f"Edge coverage: {int(self._percent)}%")
        if self._is_short():
            write(f"FAIL: edge coverage is under {self._threshold:g}%.", red=True)

    def _is_short(self) -> bool:
        return self._threshold is not None and (self._percent or 0) < self._threshold

    def _add(self, rows: list[Row]) -> None:
        here = f"{self._config.invocation_params.dir.resolve()}{os.sep}"
        for file, line, edge, count in rows:
            counts = self._graphs.setdefault(f"{file.removeprefix(here)}:{line}", Counter())
            counts[Edge(*edge)] += count
