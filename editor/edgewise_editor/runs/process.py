"""A child process with everything that it starts, ended on demand or when we end."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE

from edgewise.project import ProjectError

# Its input closes when we end, however we end. A thread in the child could not be relied on:
# a node stuck in C code never lets it run.
_WATCHDOG = 'read _; kill -s KILL -- "-$0"'


class ProcessGroup:
    """The child leads its own group, so a terminal's Ctrl+C reaches only us."""

    def __init__(self, command: Sequence[str], folder: Path, env: Mapping[str, str]) -> None:
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        try:
            self._child = subprocess.Popen(
                command,
                cwd=folder,
                env=env,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                start_new_session=True,
                creationflags=flags,
            )
        except (OSError, ValueError) as error:
            raise ProjectError(f"Cannot start {command[0]}: {error}") from error
        assert self._child.stdin and self._child.stdout and self._child.stderr
        self.stdin, self.stdout = self._child.stdin, self._child.stdout
        self.stderr = self._child.stderr
        self._killed = threading.Lock()
        self._watchdog = None
        if sys.platform != "win32":
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, str(self._child.pid)],
                stdin=PIPE,
                stderr=DEVNULL,
                stdout=DEVNULL,
                start_new_session=True,
            )

    def kill(self) -> None:
        # Only once: afterwards the number may belong to another process.
        if not self._killed.acquire(blocking=False):
            return
        if sys.platform == "win32":
            command = ["taskkill", "/F", "/T", "/PID", str(self._child.pid)]
            subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)

    def wait(self) -> int:
        """The child's exit code, once it has ended; whatever it left running is then killed."""
        code = self._child.wait()
        self.kill()
        if self._watchdog:
            self._watchdog.kill()
            self._watchdog.communicate()
        return code
