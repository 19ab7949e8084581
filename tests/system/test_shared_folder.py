"""Tests commands on a host that shares the cluster's folder, but not its local disk."""
import os
import shutil
import subprocess

import pytest

from harness import free_address

ELSEWHERE = ["unshare", "-u", "-m", "sh", "-c",
             'hostname login2 && mount -t tmpfs none "$(readlink "$ROTA_DIR/local")" && exec "$@"', "sh"]


@pytest.fixture
def shared(make_cluster):
    if subprocess.run(["unshare", "-u", "-m", "true"], capture_output=True).returncode:
        pytest.skip("namespaces cannot be made here")
    cluster = make_cluster()
    cluster.env["ROTA_NETWORK_FS"] = "1"
    yield cluster
    cluster.run("rota", "down", "--cancel")
    shutil.rmtree((cluster.dir / "local").resolve())


def test_the_owner_reaches_a_cluster_that_listens(shared):
    shared.up("--listen", free_address())
    assert shared.run(*ELSEWHERE, "sbatch", "--parsable", "--wait", "--wrap", "echo $WORD",
                      env={"WORD": "mine"}) == "1"
    assert shared.run(*ELSEWHERE, "rota", "logs", "1") == "mine"
    assert shared.run(*ELSEWHERE, "srun", "echo", "step") == "step"
    assert "give this command there" in shared.refusal(*ELSEWHERE, "rota", "down")


def test_a_cluster_that_does_not_listen_names_its_host(shared):
    shared.up()
    assert f"runs on {os.uname().nodename}, and does not listen" in shared.refusal(*ELSEWHERE, "squeue")
    assert not (shared.dir / "bridge").exists()


def test_nobody_else_reaches_it(shared, users):
    shared.up("--listen", free_address())
    other = ["setpriv", f"--reuid={users[0].pw_uid}", f"--regid={users[0].pw_gid}", "--clear-groups"]
    env = shared.as_user(users[0]).env
    assert "only its owner" in shared.refusal(*ELSEWHERE, *other, "squeue", env=env)
    assert "denied" in shared.refusal(*other, "cat", shared.dir / "bridge/node.pem")
