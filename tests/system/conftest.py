import pytest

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
    assert not problems


@pytest.fixture
def lab(make_cluster):
    """A running cluster of four local nodes."""
    return make_cluster(LAB_CONFIG).up()
