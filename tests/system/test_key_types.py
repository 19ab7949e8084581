"""A cluster's keys are Ed25519, or P-256 where OpenSSL lacks Ed25519."""
import subprocess
from pathlib import Path

import pytest

from harness import wait_until


@pytest.fixture(scope="module")
def like_fips(tmp_path_factory):
    """The variables under which OpenSSL lacks Ed25519 and X25519."""
    folder = tmp_path_factory.mktemp("openssl")
    source, provider = Path(__file__).with_name("without_ed25519.c"), folder / "provider.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-Wl,-z,nodelete", source, "-lcrypto", "-o", provider],
                   check=True)
    (folder / "openssl.cnf").write_text("openssl_conf = init\n[init]\nproviders = all\n[all]\nown = own\n"
                                        f"[own]\nmodule = {provider}\nactivate = 1\n")
    return {"OPENSSL_CONF": str(folder / "openssl.cnf")}


def join(head, name, variables):
    node = head.machine(name)
    for only_the_heads in "ROTA_P256", "OPENSSL_CONF":
        node.env.pop(only_the_heads, None)
    node.env.update(variables)
    node.run("rota", "join", head.run("rota", "token"), "--name", name)
    head.wait_node(name, "idle")
    return node


def check_cluster(head, node, key_type):
    credentials = next(path for path in node.dir.iterdir() if path.suffix == ".pem")
    text = subprocess.check_output(["openssl", "x509", "-text", "-noout", "-in", credentials], text=True)
    assert key_type in text
    assert sorted(head.run("srun", "-N2", "printenv", "SLURMD_NODENAME").split()) == ["a", "b"]


@pytest.mark.parametrize("variables, key_type", [({}, "ED25519"), ({"ROTA_P256": "1"}, "P-256")])
def test_nodes_take_the_clusters_type_of_key_and_keep_it_after_a_restart(make_cluster, variables, key_type):
    head = make_cluster()
    head.env.update(variables)
    node = join(head.listen(), "a", {})
    head.env.pop("ROTA_P256", None)
    head.kill("controller")
    head.up()
    join(head, "b", {})
    check_cluster(head, node, key_type)


def test_under_fips_a_cluster_chooses_p256_and_takes_other_hosts_too(make_cluster, like_fips):
    head = make_cluster()
    head.env.update(like_fips)
    node = join(head.listen(), "a", like_fips)
    join(head, "b", {})
    check_cluster(head, node, "P-256")


def test_under_fips_a_node_is_told_why_it_cannot_join(make_cluster, like_fips):
    head = make_cluster().listen()
    token = head.run("rota", "token")
    assert "ROTA_P256=1" in head.machine("a").refusal("rota", "join", token, env=like_fips)


def test_a_p256_certificate_renews_itself(make_cluster):
    head = make_cluster("CertificateLifetime=0:03\nSlurmdTimeout=1\n")
    head.env["ROTA_P256"] = "1"
    node = head.listen().machine("a")

    def has_renewed():
        # A stall may let so short a certificate expire, and the node then has to join again.
        if "node a" not in head.log() or "expired" in head.run("rota", "members"):
            node.attempt("rota", "join", head.run("rota", "token"), "--name", "a")
        return "renewed the certificate of node a" in head.log()
    wait_until(has_renewed)
