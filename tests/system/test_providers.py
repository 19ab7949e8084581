"""Tests the providers that come with rota, each against the real service where that can be had.

For the slow tests, ROTA_TEST_SLURM and ROTA_TEST_SGE must name files that set up a shell for a private
cluster of that kind, and etcd, kube-apiserver and kubectl must be on PATH.
"""
import base64
import getpass
import json
import os
import shutil
import subprocess

import pytest

from harness import BIN, LAB_CONFIG, free_address, wait_until
from pools import add_pool, findings, status, wait_empty

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.fixture
def serve():
    """Starts servers and later stops them. List it before make_cluster, so that they outlast clusters."""
    started = []
    yield lambda *words: started.append(subprocess.Popen(list(map(str, words)), stderr=subprocess.DEVNULL))
    for server in reversed(started):
        server.kill()
        server.wait()


def grow_and_shrink(head, pool, jobs):
    """Runs an array on an empty pool, and gives the nodes that it ran on."""
    job = head.submit("-a", f"1-{jobs}", "-o", "/dev/null", "--wrap", head.gate)
    nodes = min(status(head, pool)["max_nodes"], jobs // 2)
    wait_until(lambda: status(head, pool)["up"] == nodes, "the nodes to join")
    head.open_gate()
    head.wait_done(job)
    assert head.accounted(job, "State", "-X") == ["COMPLETED"] * jobs
    wait_empty(head, pool)
    return sorted(set(head.accounted(job, "NodeList", "-X")))


@pytest.mark.parametrize("provider", ["slurm", "pbs", pytest.param("sge", marks=pytest.mark.slow)])
def test_pilots_run_on_another_rota_in_each_dialect(make_cluster, provider):
    outer = make_cluster(f"{LAB_CONFIG}QsubDialect={'pbs' if provider == 'pbs' else 'sge'}\n").up()
    head = make_cluster().listen()
    (head.root / "setup").write_text(f"export ROTA_DIR={outer.dir} PATH={BIN}:$PATH\n")
    add_pool(head, "pilot", provider, f"Setup={head.root}/setup", "MaxNodes=3")
    assert grow_and_shrink(head, "pilot", 4) == ["pilot-1", "pilot-2"]
    wait_until(lambda: not outer.run("squeue", "-h"))
    assert outer.run("sacct", "-nPX", "-o", "AllocCPUS").split() == ["2", "2"]


@pytest.mark.slow
@pytest.mark.parametrize("provider, listing, refused", [("slurm", "squeue -h", "-p nowhere"),
                                                        ("sge", "qstat", "-q nowhere")])
def test_a_pool_on_a_real_cluster_grows_for_200_jobs_and_empties(make_cluster, provider, listing, refused):
    setup = os.environ.get(f"ROTA_TEST_{provider.upper()}") or pytest.skip("no private cluster is named")
    head = make_cluster().listen()
    assert "nowhere" in head.refusal("rota", "pool", "add", "closed", f"Provider={provider}", "MaxNodes=4",
                                     f"Setup={setup}", f"Options={refused}")
    add_pool(head, "closed", provider, "--no-check", f"Setup={setup}", "MaxNodes=4", f"Options={refused}",
             "Weight=1")
    add_pool(head, "pilot", provider, f"Setup={setup}", "MaxNodes=4")
    assert grow_and_shrink(head, "pilot", 200) == ["pilot-1", "pilot-2", "pilot-3", "pilot-4"]
    assert "nowhere" in status(head, "closed")["trouble"]
    wait_until(lambda: not head.run("sh", "-c", f". {setup}; {listing}"), "the pilots to end")


@pytest.mark.skipif(not SSHD, reason="sshd is not installed")
def test_ssh_passes_over_a_host_that_is_down(serve, make_cluster):
    head = make_cluster().listen()
    root, (_, port), (_, dead_port) = head.root, free_address().split(":"), free_address().split(":")
    for key in "host", "user":
        head.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root / key)
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    (root / "sshd.conf").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\nPidFile none\n"
        f"AuthorizedKeysFile {root}/user.pub\nStrictModes no\nSetEnv HOME={root}\n")
    (root / "ssh.conf").write_text(
        f"Host dead\nPort {dead_port}\nHost *\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\n"
        f"IdentityFile {root}/user\nStrictHostKeyChecking no\nUserKnownHostsFile {root}/known\n")
    serve(SSHD, "-D", "-e", "-f", root / "sshd.conf")
    wait_until(lambda: head.attempt("ssh", "-F", root / "ssh.conf", "ws1", "true").returncode == 0, "sshd")
    add_pool(head, "desks", "ssh", "Hosts=dead,ws[1-2]", f"Options=-F {root}/ssh.conf")
    assert grow_and_shrink(head, "desks", 4) == ["desks-1", "desks-2"]
    assert not list(root.glob(".cache/rota/*"))


def start_api_server(serve, cluster):
    """Returns the command that runs kubectl against the server. There is no kubelet, so no pod ever runs."""
    root, api = cluster.root, free_address()
    etcd, peer = f"http://{free_address()}", f"http://{free_address()}"
    cluster.run("openssl", "genrsa", "-out", root / "accounts.key")
    (root / "tokens").write_text("secret,admin,1,system:masters\n")
    serve("etcd", "--data-dir", root / "etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
          "--listen-peer-urls", peer)
    serve("kube-apiserver", f"--etcd-servers={etcd}", "--bind-address=127.0.0.1",
          f"--secure-port={api.split(':')[1]}", "--advertise-address=127.0.0.1",
          "--endpoint-reconciler-type=none", f"--cert-dir={root}/certificates",
          f"--token-auth-file={root}/tokens", f"--service-account-key-file={root}/accounts.key",
          f"--service-account-signing-key-file={root}/accounts.key", "--service-account-issuer=rota-test")
    words = [shutil.which("kubectl"), f"--server=https://{api}", "--token=secret",
             "--insecure-skip-tls-verify"]
    wait_until(lambda: cluster.attempt(*words, "create", "serviceaccount", "default").returncode == 0)
    return words


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("kube-apiserver"), reason="kube-apiserver is not installed")
def test_kubernetes_takes_the_pod_whose_script_then_joins(serve, make_cluster):
    head = make_cluster()
    kubectl = start_api_server(serve, head)
    head.env["PATH"] = f"{BIN}:{os.path.dirname(kubectl[0])}:/usr/bin:/bin"
    (head.root / "patch.yaml").write_text("spec: {nodeSelector: {kind: spot}}\n")
    add_pool(head.listen(), "pods", "kubernetes", "Image=example.org/rota", "MaxNodes=2",
             f"Options={' '.join(kubectl[1:])}", f"Patch={head.root}/patch.yaml")

    def objects(kind):
        return json.loads(head.run(*kubectl, "get", kind, "-o", "json"))["items"]

    job = head.submit("--wrap", "true")
    first, = wait_until(lambda: objects("pods"))
    assert first["spec"]["containers"][0]["resources"]["limits"] == {"cpu": "2", "memory": "1000Mi"}
    assert first["spec"]["nodeSelector"] == {"kind": "spot"}
    head.run(*kubectl, "delete", "pod", first["metadata"]["name"])
    wait_until(lambda: "ended before it joined" in findings(head, job))
    second, = wait_until(lambda: objects("pods"))
    secret, = objects("secrets")
    assert secret["metadata"]["name"] == second["metadata"]["name"] != first["metadata"]["name"]

    head.attempt("sh", "-s", stdin=base64.b64decode(secret["data"]["boot"]).decode())
    head.wait_state(job, "COMPLETED")
    wait_empty(head, "pods")
    assert not objects("pods") and not objects("secrets")
