import pytest
from filelock import FileLock

from tests.workflow.project import Project


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory, worker_id) -> Project:
    """The tiny study, run once for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    base = base if worker_id == "master" else base.parent
    with FileLock(base / "undisturbed.lock"):
        project = Project(base / "undisturbed")
        if not project.page.exists():
            project.call("gapsweep", "run", "--cores", "2")
    return project
