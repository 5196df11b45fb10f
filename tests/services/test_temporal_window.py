"""The window's run target."""

import pytest

from edgewise_editor.debugger.trace_table import WORKER
from tests.editor.conftest import open_window
from tests.editor.debugger.conftest import tester_of
from tests.services.cluster import PASSWORD
from tests.services.temporal_graphs import ASKING

__all__ = ["open_window", "tester_of"]

pytestmark = pytest.mark.timeout(600)


def test_a_run_on_temporal_is_shown_like_a_local_one_with_its_workers(
    project, temporal, postgres, tester_of
):
    tester = tester_of(project(ASKING).module)
    site, table = tester.debugger.site, tester.debugger.trace.table
    site.there.trigger()
    assert site.dialog.form.raw.isHidden()
    site.dialog.form.set_value({"server": temporal.address, "store": f"{postgres}_lacking"})
    site.dialog.confirm.click()
    assert "does not exist" in site.dialog.problem.text()
    site.dialog.form.set_value({"server": temporal.address, "store": postgres})
    site.dialog.confirm.click()
    tester.come_back()
    assert PASSWORD not in site.toolTip() + tester.window.preferences.get("temporal/store", "")

    tester.run()
    [question] = tester.control.viewer.trace.log.questions()
    tester.control.answer(question.id, "yes")
    tester.wait()
    assert tester.state == {"log": ["yes"], "text": "hello", "n": 5}
    assert tester.column(WORKER) == ["worker0"] * 3 and not table.isColumnHidden(WORKER)

    site.here.trigger()
    assert tester.runs == []
    tester.run()
    assert len(tester.runs) == 1 and table.isColumnHidden(WORKER)
