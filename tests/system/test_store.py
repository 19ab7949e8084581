"""Tests backups, damage and retention, and the store on PostgreSQL."""
import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness import BIN, LAB_CONFIG, wait_until


def fill(cluster):
    """Leaves job 1 completed and job 2 held."""
    cluster.run("sbatch", "--wait", "-J", "first", "--wrap", "true")
    assert cluster.submit("--hold", "--wrap", "echo second") == 2


def check_filled(cluster, submitter):
    assert cluster.accounted(1, "JobName,State", "-X") == ["first|COMPLETED"]
    cluster.run("scontrol", "release", 2)
    assert submitter.wait_text("slurm-2.out") == "second\n"
    cluster.wait_done(2)
    assert cluster.submit("--wrap", "true") > 2


def test_the_stores_unit_tests_pass_on_postgresql(server):
    result = subprocess.run([BIN.parent / "tests/unit/test_store"], capture_output=True, text=True,
                            env={**os.environ, "ROTA_TEST_DATABASE": server.new_database()})
    assert result.returncode == 0, result.stdout + result.stderr
    assert "PostgreSQL database" in result.stderr


@pytest.mark.parametrize("store", ["local disk", "network file system", "postgresql"])
def test_a_backup_of_a_running_cluster_restores_elsewhere(make_cluster, request, store):
    database = f"StateDatabase={request.getfixturevalue('server').new_database()}\n" * (store == "postgresql")
    old, new = make_cluster(LAB_CONFIG + database), make_cluster(LAB_CONFIG)
    old.env["ROTA_NETWORK_FS"] = str(int(store == "network file system"))
    fill(old.up())
    backup = old.work / "cluster.backup"
    old.run("rota", "backup", backup)
    assert [path.name for path in old.work.glob("cluster.*")] == [backup.name]
    assert backup.stat().st_mode & 0o077 == 0
    assert "exists already" in old.refusal("rota", "backup", backup)
    assert "rota down" in old.refusal("rota", "restore", backup)

    assert "Restored" in new.run("rota", "restore", backup)
    assert "holds a cluster already" in new.refusal("rota", "restore", backup)
    check_filled(new.up(), old)


def test_restoring_what_is_no_backup_is_refused(make_cluster):
    cluster = make_cluster(LAB_CONFIG)
    (cluster.work / "notes").write_text("not a database, but long enough to be taken for one\n" * 50)
    assert "damaged" in cluster.refusal("rota", "restore", "notes")
    assert "missing" in cluster.refusal("rota", "restore", "missing")
    assert cluster.up().submit("--wrap", "true") == 1


def test_a_cluster_moves_to_postgresql_with_its_history(lab, server):
    fill(lab)
    lab.run("rota", "down")
    url = server.new_database()
    lab.config.write_text(f"{LAB_CONFIG}StateDatabase={url.replace('rota@', 'rota:secret@')}\n")
    lab.run("rota", "restore", lab.dir / "rota.db")
    check_filled(lab.up(), lab)
    assert server.sql(url, "SELECT count(*) FROM history WHERE id <= 2") == "2"
    assert not (lab.dir / "rota.db").exists()
    assert "secret" not in lab.run("scontrol", "show", "config") + lab.run("rota", "status") + lab.log()


def test_the_urls_settings_count_and_the_servers_idle_timeout_does_not(make_cluster, server):
    url = server.new_database()
    server.sql(url, f"ALTER DATABASE {url.split('/')[-1]} SET idle_session_timeout = '1500ms'")
    make_cluster(f"{LAB_CONFIG}StateDatabase={url}?application_name=ours\n").up()
    long_idle = ("SELECT application_name FROM pg_stat_activity JOIN leader USING (pid)"
                 " WHERE state = 'idle' AND state_change < now() - interval '2 s'")
    assert wait_until(lambda: server.sql(url, long_idle)) == "ours"


@pytest.mark.parametrize("table, key", [("live_jobs", 1), ("arrays", 2)])
def test_a_damaged_record_is_reported_and_the_rest_runs(lab, table, key):
    lab.submit("--hold", "--wrap", "true")
    array = lab.submit("--hold", "--array=1-3", "--wrap", "true")
    after = lab.submit(f"--dependency=afterany:1:{array}", "--wrap", "echo after")
    lab.run("rota", "down")
    with sqlite3.connect(lab.dir / "rota.db") as store:
        store.execute(f"UPDATE {table} SET record = substr(record, 2) WHERE id = {key}")
    store.close()
    lab.up()
    assert f"damaged record in the table {table}" in lab.log()
    assert json.loads(lab.run("sdiag", "--json"))["statistics"]["records_set_aside"] == 1
    lab.run("scontrol", "release", array)
    wait_until(lambda: lab.accounted(array, "State", "-X") == ["COMPLETED"] * 3)
    assert lab.queued(after, "%r") == ("DependencyNeverSatisfied" if table == "live_jobs" else "Dependency")


def test_history_is_purged_after_the_set_time(make_cluster):
    cluster = make_cluster(LAB_CONFIG + "PurgeJobAfter=1second\n").up()
    fill(cluster)
    wait_until(lambda: not cluster.accounted(1, "State"))
    cluster.run("scontrol", "release", 2)
    assert cluster.wait_text("slurm-2.out") == "second\n"


def test_sdiag_counts_jobs_and_commits(lab):
    lab.run("sbatch", "--wait", "--array=1-3", "--wrap", "true")
    lab.attempt("sbatch", "--wait", "--wrap", "false")
    figures = json.loads(lab.run("sdiag", "--json"))["statistics"]
    counts = [figures[f"jobs_{what}"] for what in ("submitted", "started", "completed", "failed")]
    assert counts == [2, 4, 3, 1]
    assert all(figures[name]["max"] > 0 for name in ("loop_us", "planning_us", "commit_us", "commit_writes"))
    assert "Jobs completed: 3\n" in lab.run("sdiag")
    lab.run("sdiag", "--reset")
    assert "Jobs completed: 0\n" in lab.run("sdiag")


def test_a_script_that_cannot_be_read_delays_its_job_and_undoes_nothing(lab):
    def rename_column(old, new):
        with closing(sqlite3.connect(lab.dir / "rota.db")) as store:
            store.execute(f"ALTER TABLE payloads RENAME COLUMN {old} TO {new}")

    job = lab.submit("--hold", "--wrap", "echo once")
    rename_column("record", "unreadable")
    lab.run("scontrol", "release", job)
    wait_until(lambda: f"cannot send job {job} to node" in lab.log())
    assert "refusing new work" not in lab.log()
    rename_column("unreadable", "record")
    assert lab.output_of(job) == "once\n"
