"""Run the `edgewise` command in a process of its own, as a user does."""

import subprocess
import sys


def edgewise(*arguments, cwd=None, env=None):
    return subprocess.run(
        [sys.executable, "-m", "edgewise_editor", *map(str, arguments)],
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
