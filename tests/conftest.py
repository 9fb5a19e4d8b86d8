import os
import random
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from mavuno import pipeline
from mavuno.recipe import parse_recipe
from mavuno.runtime import vault
from mavuno.runtime.workspace import Workspace

os.environ.update(
    GX_ANALYTICS_ENABLED="false", HF_HUB_DISABLE_TELEMETRY="1", HF_UPDATE_DOWNLOAD_COUNTS="0"
)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Ids, splits and sketches follow from a vault's key, so each test seeds its keys."""
    vault.secrets = SimpleNamespace(token_bytes=random.Random(item.nodeid).randbytes)


@pytest.fixture(scope="session")
def reference_data():
    folder = Path(os.environ.get("MAVUNO_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not folder.is_dir():
        pytest.skip("the reference data is absent")
    return folder


class Project:
    """A scratch folder with a recipe that tests may edit between runs."""

    def __init__(self, root):
        self.root = root
        self.content = {"name": "demo", "version": "1.0.0", "license": "cc-by-4.0"}

    @property
    def recipe(self):
        return parse_recipe(self.content, self.root)

    @property
    def workspace(self):
        return Workspace(self.root, self.content["name"])

    def run(self, through, **options):
        """Run in this process, and return the summaries by stage."""
        options = pipeline.Options(**{"workers": 1, **options})
        return pipeline.run(self.recipe, self.workspace, through, options)

    def table(self, stage, name):
        from mavuno.runtime.tables import scan

        return scan(self.workspace.folder(stage) / name).collect()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def cli(tmp_path):
    """Run the real command in a process of its own, as a user does."""

    def run(*arguments, cwd=tmp_path, **environment):
        return subprocess.run(
            [sys.executable, "-m", "mavuno", *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
        )

    return run
