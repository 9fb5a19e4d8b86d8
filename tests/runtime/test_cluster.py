"""A real Dask scheduler with two worker processes, one of which is killed midway."""

import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from mavuno.runtime.fingerprints import sha256_of

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", str(tmp_path / "scheduler.json")]
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *local]
            process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        client = stack.enter_context(distributed.Client(scheduler_file=local[-1], timeout=120))
        client.wait_for_workers(2, timeout=120)
        yield client, workers


def data_files(folder):
    return {f.name: sha256_of(f) for f in (folder / "releases").rglob("*.parquet")}


def test_a_cluster_that_loses_a_worker_writes_the_files_of_a_local_run(tmp_path, cli, cluster):
    client, workers = cluster
    here, there = tmp_path / "here", tmp_path / "there"
    assert cli("init", here).returncode == 0
    assert cli("collect", "recipe.yaml", cwd=here).returncode == 0
    shutil.copytree(here, there, ignore=shutil.ignore_patterns("work"))
    assert cli("release", "recipe.yaml", "--workers", "1", cwd=here).returncode == 0

    options = ["--scheduler", client.scheduler.address, "--shard-rows", "100"]
    command = [sys.executable, "-m", "mavuno", "release", "recipe.yaml", *options]
    with subprocess.Popen(command, cwd=there, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not all(client.processing().values()):
            time.sleep(0.01)
        assert run.poll() is None, "both workers should have had work"
        workers[0].kill()
        assert run.wait() == 0, run.stderr.read()
    assert len(client.processing()) == 1
    assert data_files(there) == data_files(here) != {}


def test_a_scheduler_that_is_not_an_address_is_named(tmp_path, cli):
    assert cli("init", ".").returncode == 0
    failed = cli("curate", "recipe.yaml", "--scheduler", "nonsense://127.0.0.1:1")
    assert failed.returncode == 2
    assert "No Dask scheduler answers at nonsense://127.0.0.1:1" in failed.stderr
