from contextlib import ExitStack

import pytest

from tests.services import cluster


@pytest.fixture(scope="session")
def temporal(tmp_path_factory):
    with cluster.Temporal(tmp_path_factory.mktemp("temporal")) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with cluster.postgres() as url:
        yield url


@pytest.fixture
def project(tmp_path, temporal, postgres):
    """Makes a project from a module's source, with so many workers."""
    with ExitStack() as stack:

        def make(source, workers=1, folder="project", temporal=temporal, store=postgres):
            # Its own file name gives each test its own queue.
            name = f"{tmp_path.name}.py"
            made = cluster.Project(tmp_path / folder, source, temporal, store, name)
            stack.enter_context(made)
            made.workers = [made.worker(f"worker{n}") for n in range(workers)]
            return made

        yield make
