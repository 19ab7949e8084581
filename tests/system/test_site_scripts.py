"""Tests patterns that name several site scripts, and that such scripts find rota's commands."""
import pytest

from harness import wait_until

KEYS = ["Prolog", "Epilog", "HealthCheckProgram"]


@pytest.fixture
def site(make_cluster):
    """Gives a running cluster whose `key` is a pattern for the scripts, which start in the work folder."""
    def make(key, pattern="scripts/*", **scripts):
        cluster = make_cluster("")
        (cluster.root / "scripts" / "retired").mkdir(parents=True)
        for name, body in scripts.items():
            path = cluster.root / "scripts" / name
            path.write_text(f"#!/bin/sh\ncd {cluster.work}\necho {name} >>ran\n{body}\n")
            path.chmod(0o755)
        cluster.config.write_text(f"ClusterName=site\nNodeName=n1 CPUs=1\n{key}={cluster.root}/{pattern}\n")
        cluster.job = cluster.up().submit("--wrap", "true")
        return cluster
    return make


def drain_reason(cluster):
    return wait_until(lambda: cluster.run("sinfo", "-hR", "-o", "%E"), "the node to be drained")


@pytest.mark.parametrize("key", KEYS)
def test_a_pattern_runs_each_script_in_slurms_order(site, key):
    cluster = site(key, a="echo >done", b="", c="")
    cluster.wait_text("done")
    cluster.wait_state(cluster.job, "COMPLETED")
    assert cluster.wait_text("ran").split()[:3] == ["c", "b", "a"]
    assert not cluster.run("sinfo", "-hR")


@pytest.mark.parametrize("key", KEYS)
def test_the_first_script_that_fails_is_the_last_and_is_named(site, key):
    cluster = site(key, a="", b="exit 3", c="")
    assert "scripts/b exited with status 3" in drain_reason(cluster)
    assert "a" not in cluster.wait_text("ran")


def test_an_empty_folder_passes_and_a_missing_one_fails(site):
    cluster = site("Prolog")
    cluster.wait_state(cluster.job, "COMPLETED")
    assert "cannot list" in drain_reason(site("Prolog", "missing/*"))


@pytest.mark.parametrize("key", KEYS)
def test_a_script_reaches_its_own_cluster(site, key):
    cluster = site(key, a="scontrol show config | grep ^ClusterName >found")
    assert cluster.wait_text("found").split()[-1] == "site"
