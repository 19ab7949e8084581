"""Fixtures for a file whose tests share one cluster.

Such a file defines a fixture `shared_cluster`, which calls start_shared_cluster."""
import pytest

from harness import Cluster, wait_until


@pytest.fixture(scope="module")
def start_shared_cluster():
    """Starts clusters that last until the file's last test has run."""
    made = []

    def start(config):
        made.append(Cluster(config))
        return made[-1].up()

    yield start
    assert not [problem for cluster in made for problem in cluster.dispose()]


@pytest.fixture
def emptied(shared_cluster):
    """The file's shared cluster. Every job is cancelled after the test."""
    yield shared_cluster
    shared_cluster.run("scancel", "--state=PENDING,RUNNING,SUSPENDED")
    wait_until(lambda: not shared_cluster.run("squeue", "-h"), "the queue to empty")
