"""Tests that what earlier releases stored and sent can still be read.

If one of these tests fails, mend the code and not the fixture.
"""
import os
import sqlite3
from contextlib import closing

import pytest

import formats
from harness import wait_until

pytestmark = pytest.mark.parametrize("version", sorted(formats.FORMATS.glob("[0-9]*")),
                                     ids=lambda folder: folder.name)


@pytest.fixture
def stored(make_cluster, version):
    """Gives the fixture's cluster, as an upgrade would find it."""
    cluster = make_cluster((version / "rota.conf").read_text())
    cluster.dir.mkdir()
    with closing(sqlite3.connect(cluster.dir / "rota.db")) as store:
        store.executescript((version / "store.sql").read_text())
    return cluster


def test_messages_mean_what_they_meant(version):
    shown = formats.samples("show", (version / "messages.hex").read_text())
    assert shown.splitlines() == (version / "messages.txt").read_text().splitlines()


def test_constants_keep_their_numbers(version):
    assert not set((version / "constants.txt").read_text().splitlines()) - set(formats.constants())


def test_a_stored_cluster_lists_what_it_listed(stored, version):
    listings = (version / "listings.txt").read_text()
    commands = [line[2:] for line in listings.splitlines() if line.startswith("$ ")]
    # The controller starts without nodes, so that nothing changes.
    stored.run("rota", "up", "--config", stored.config)
    try:
        assert formats.transcript(stored, commands) == listings
    finally:
        stored.up()  # Without its nodes, `rota down` would wait for the running job's node.
    assert "damaged" not in stored.log()


@pytest.mark.skipif(os.geteuid() != 0, reason="the stored jobs are root's")
def test_a_stored_clusters_waiting_jobs_run(stored):
    def history(fields):
        return stored.run("sacct", "-nPX", "-S", "2000-01-01", "-E", "2090-01-01", "-o", fields).splitlines()

    stored.up()
    for job in stored.run("squeue", "-h", "-n", "array,held,queued", "-o", "%F").split():
        stored.run("scontrol", "release", job)
    wait_until(lambda: not stored.run("squeue", "-h"))
    # The node comes back without the job that it was running.
    assert set(history("JobName,State,ExitCode")) >= {
        "running|NODE_FAIL|0:0", "dependent|COMPLETED|0:0", "held|FAILED|7:0", "queued|FAILED|8:0",
        "array|FAILED|1:0", "array|FAILED|2:0", "array|FAILED|3:0"}
    newest = max(map(int, history("JobIDRaw")))
    assert stored.submit("--hold", "--wrap", "true") > newest
