import os
import pwd

import pytest

import hosts
import postgres
from harness import LAB_CONFIG, Cluster


@pytest.fixture
def make_cluster():
    """Gives clusters that are not started yet, and stops them afterwards."""
    made = []

    def make(config=None, **options):
        made.append(Cluster(config, **options))
        return made[-1]

    yield make
    problems = [problem for cluster in made for problem in cluster.dispose()]
    assert not problems, "\n".join(problems)


@pytest.fixture
def network():
    """A switch to add hosts to. Name it before make_cluster, so that it outlasts the clusters on it."""
    if hosts.obstacle():
        pytest.skip(hosts.obstacle())
    made = hosts.Network()
    yield made
    made.close()


@pytest.fixture
def users():
    """The passwd entries of two unprivileged users that every Debian system has."""
    if os.geteuid() != 0:
        pytest.skip("acting as other users needs root")
    return pwd.getpwnam("nobody"), pwd.getpwnam("daemon")


@pytest.fixture
def lab(make_cluster):
    """A running cluster of four local nodes."""
    return make_cluster(LAB_CONFIG).up()


def run_postgres():
    if not postgres.BIN:
        pytest.skip("PostgreSQL is not installed")
    made = postgres.Postgres()
    yield made
    made.close()


@pytest.fixture
def database():
    """A PostgreSQL server for one test."""
    yield from run_postgres()


@pytest.fixture(scope="module")
def server():
    """A PostgreSQL server that a module's tests share."""
    yield from run_postgres()
