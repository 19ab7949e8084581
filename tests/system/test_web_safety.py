"""Tests whom `rota web` lets in and with what rights, and its limits on requests."""
import http.client
import json
import select
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import free_address, wait_until
from web import API, Server, events_in


@pytest.fixture
def cluster(make_cluster):
    return make_cluster().up()


def test_a_token_has_its_users_rights_and_no_more(users, cluster):
    alice, bob = (cluster.as_user(user) for user in users)
    alices, bobs = alice.run("rota", "api-token"), cluster.run("rota", "api-token", "--user",
                                                               users[1].pw_name)
    with Server(cluster) as server:
        body = {"command": f"echo $LOGNAME; id -u; id -G; {cluster.gate}",
                "options": {"chdir": str(cluster.work)}}
        job = server.post("/jobs", body, token=alices).json["job"]
        expected = f"{users[0].pw_name}\n{users[0].pw_uid}\n{users[0].pw_gid}\n".encode()
        wait_until(lambda: server.call(f"{API}/jobs/{job}/logs", token=alices).body.endswith(expected))
        assert server.call(f"{API}/jobs/{job}/logs", token=bobs).refusal == (403, "forbidden")
        for verb in "cancel", "hold", "release", "requeue":
            assert server.post(f"/jobs/{job}/{verb}", token=bobs).refusal == (403, "forbidden")
        seen = server.get(f"/jobs/{job}", token=bobs)
        assert (seen["state"], seen["user"], seen["submit_line"]) == ("RUNNING", users[0].pw_name, None)
        assert server.post("/jobs", {"command": "id", "options": {"uid": "root"}},
                           token=bobs).refusal[0] == 403

        secret = cluster.root / "secret"
        secret.write_text("s3cret")
        secret.chmod(0o600)
        (cluster.work / f"slurm-{job}.out").unlink()
        (cluster.work / f"slurm-{job}.out").symlink_to(secret)
        for token in alices, server.token:
            assert b"s3cret" not in server.call(f"{API}/jobs/{job}/logs", token=token).body
        assert server.post(f"/jobs/{job}/cancel", token=alices).status == 200

        front = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text().split()[0]
        assert "\nUid:" + f"\t{users[0].pw_uid}" * 4 in Path(f"/proc/{front}/status").read_text()
    assert "only root" in bob.refusal("rota", "api-token", "--user", "root")
    (alices_id, *_), = (line.split() for line in alice.run("rota", "api-token", "--list").splitlines()[1:])
    assert "no token" in bob.refusal("rota", "api-token", "--revoke", alices_id)


def test_a_users_server_serves_that_user_alone(users, cluster):
    alice, bob = (cluster.as_user(user) for user in users)
    with Server(alice) as server:
        assert server.get("/me")["uid"] == users[0].pw_uid
        for other in bob, cluster:
            assert server.call(f"{API}/jobs", token=other.run("rota", "api-token")).refusal == (403,
                                                                                                "forbidden")


def test_revoked_expired_and_wrong_tokens_open_nothing(cluster):
    token = cluster.run("rota", "api-token", "--label", "robot")
    brief = cluster.run("rota", "api-token", "--lifetime", "0:01")
    with Server(cluster) as server, server.send(f"{API}/events/stream", token=token) as stream:
        assert server.get("/jobs", token=token)["total"] == 0
        listing = cluster.run("rota", "api-token", "--list")
        assert any(line.endswith(" robot") for line in listing.splitlines())
        cluster.run("rota", "api-token", "--revoke",
                    next(line for line in listing.splitlines() if "robot" in line)[:12])
        for wrong in token, "", "x", "rota_" + "0" * 64, server.token + "0":
            assert server.call(f"{API}/jobs", token=wrong).refusal == (401, "unauthorized")
        assert server.call(f"{API}/jobs?token={server.token}", token="").status == 401
        cluster.submit("-H", "--wrap", "true")
        assert len(list(events_in(stream))) <= 1
        wait_until(lambda: server.call(f"{API}/me", token=brief).status == 401)
        assert not any(server.token.encode() in path.read_bytes()
                       for path in cluster.dir.iterdir() if path.is_file())
    assert len(cluster.run("rota", "api-token", "--list").splitlines()) == 1


def test_other_sites_cannot_make_a_browser_act(cluster):
    job = cluster.submit("-H", "--wrap", "true")
    with Server(cluster, "--host", "rota.example") as server:
        for origin in "http://other.example", "null", "http://127.0.0.1:1", server.origin + ".other.example":
            assert server.post(f"/jobs/{job}/cancel", headers={"Origin": origin}).refusal == (403,
                                                                                              "wrong_origin")
        for host in "other.example", "localhost.other.example", "127.0.0.1.other.example:80", "":
            assert server.call("/", headers={"Host": host}).refusal == (403, "wrong_host")
        for host in "rota.example", "localhost:9", "[::1]:9":
            assert server.get(f"/jobs/{job}",
                              headers={"Host": host, "Origin": f"https://{host}"})["state"] == "PENDING"
        for path in "/", f"{API}/jobs/{job}/logs":
            headers = server.call(path).headers
            assert "default-src 'none'" in headers["Content-Security-Policy"]
            assert headers["X-Content-Type-Options"] == "nosniff"
            assert "Access-Control-Allow-Origin" not in headers
        assert server.call("/static/../../../etc/passwd").status == 404


def test_an_address_other_than_loopback_needs_tls(cluster):
    refusal = cluster.refusal("rota", "web", "--listen", free_address().replace("127.0.0.1", "0.0.0.0"))
    assert "--cert" in refusal and "--insecure" in refusal
    certificate, key = cluster.root / "cert.pem", cluster.root / "key.pem"
    assert "No such file" in cluster.refusal("rota", "web", "--cert", certificate, "--key", key)
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=rota", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate], check=True,
                   capture_output=True)
    with Server(cluster, "--cert", certificate, "--key", key,
                tls=ssl.create_default_context(cafile=certificate)) as server:
        with server.connect() as plain:
            plain.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert select.select([plain], [], [], 60)[0]
        assert server.url.startswith("https://") and server.get("/nodes")["nodes"]
        assert server.post("/jobs", b"x" * (2 << 20)).refusal == (413, "too_large")
        with server.send(f"{API}/events/stream?after=0") as stream:
            assert next(events_in(stream))["cursor"] == 1


def test_large_malformed_and_abandoned_requests_harm_nobody(cluster):
    with Server(cluster) as server, ExitStack() as held:
        assert server.post("/jobs", b"x" * (2 << 20)).refusal == (413, "too_large")
        assert server.post("/jobs", {"command": "#" * 1000000, "options": {"hold": True}}).status == 201
        for request in b"nonsense\r\n\r\n", b"GET / HTTP/1.1\r\nX: " + b"x" * 17000 + b"\r\n\r\n":
            with server.connect() as connection:
                connection.sendall(request)
                response = http.client.HTTPResponse(connection)
                response.begin()
                assert (response.status, json.load(response)["error"]["code"]) == (400, "invalid")
        for path in ["jobs", "events/stream", "events?after=1&wait=30"] * 3:
            with server.connect() as connection:
                connection.sendall(f"GET {API}/{path} HTTP/1.1\r\nHost: localhost\r\n"
                                   f"Authorization: Bearer {server.token}\r\n\r\n".encode())
        token = cluster.run("rota", "api-token")
        streams = [held.enter_context(server.send(f"{API}/events/stream", token=token)) for _ in range(9)]
        assert [stream.status for stream in streams] == [200] * 8 + [429]
        silent = [held.enter_context(server.connect()) for _ in range(520)]
        assert server.get("/jobs")["total"] == 1 and silent[0].recv(1) == b""


@pytest.mark.slow
def test_a_request_that_trickles_in_is_cut_off(cluster):
    with Server(cluster) as server, server.connect() as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nX: ")
        wait_until(lambda: select.select([connection], [], [], 0.2)[0] or connection.sendall(b"x"), "the cut")
