"""The child process: loads one module, then serves requests until its input closes."""

import atexit
import faulthandler
import os
import queue
import sys
import threading
from pathlib import Path
from typing import BinaryIO, NoReturn

from edgewise.host.capture import Capture
from edgewise.host.driver import Driver
from edgewise.host.failures import describe
from edgewise.host.finding import find_graph
from edgewise.host.modules import ProjectFinder, import_file
from edgewise.host.outbox import Outbox
from edgewise.host.protocol import Controls, Finished, Load, Loaded, Request, loads
from edgewise.host.savers import replace_savers
from edgewise.host.schema import json_schema
from edgewise.packages import require_packages


def main() -> NoReturn:
    orders, events = _take_pipes()
    outbox = Outbox(events)
    capture = Capture(outbox.send)
    load = loads(orders.readline())
    try:
        driver, loaded = _load(load, outbox, capture)
    except BaseException as error:
        capture.settle()
        outbox.send(Finished("failed", failure=describe(error)))
        os._exit(1)
    capture.settle()
    outbox.send(loaded)

    requests: queue.SimpleQueue[Request | Controls | None] = queue.SimpleQueue()
    listen = (orders, driver, requests)
    threading.Thread(target=_listen, args=listen, name="edgewise-orders", daemon=True).start()
    controls = Controls()
    # Nodes run on the main thread, as they do in a script.
    while request := requests.get():
        if isinstance(request, Controls):
            controls = request
            continue
        outbox.send(driver.perform(request, controls.pins))
    # A plain exit would wait for every thread that a node has left behind.
    atexit._run_exitfuncs()
    capture.settle()
    os._exit(0)


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the editor's pipes out of reach of user code and of what it starts."""
    orders, events = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    faulthandler.enable(2, all_threads=False)
    events.write(b"\n")
    return orders, events


def _load(load: Load, outbox: Outbox, capture: Capture) -> tuple[Driver, Loaded]:
    finder = ProjectFinder(Path(load.root))
    finder.install()
    replace_savers()
    sys.argv = [load.module]
    module = import_file(Path(load.module), Path(load.root), map(Path, load.folders))
    name, adapter = find_graph(module, load.name)
    context = adapter.context_schema and json_schema(adapter.context_schema)
    schema, files = json_schema(adapter.input_schema), (load.module, *finder.files)
    loaded = Loaded(name, adapter.engine, adapter.topology, schema, context, files)
    if load.temporal:
        require_packages("Running on Temporal", {"temporalio": "temporalio"})
        from edgewise.deploy.temporal.driver import TemporalDriver

        return TemporalDriver(load, name, adapter, outbox, capture, files), loaded
    return Driver(load, name, adapter, outbox, capture), loaded


def _listen(
    orders: BinaryIO,
    driver: Driver,
    requests: queue.SimpleQueue[Request | Controls | None],
) -> None:
    for line in orders:
        message = loads(line)
        if isinstance(message, Controls):
            driver.gate.breakpoints = message.breakpoints
        elif isinstance(message, Request):
            driver.gate.admit()
        if isinstance(message, Request | Controls):
            requests.put(message)
        else:
            driver.gate.order(message)
    if driver.gate.requests:
        os._exit(1)
    requests.put(None)
