"""Tests how a cluster's port treats peers that are broken, of another cluster or of another release."""
import contextlib
import socket
import ssl
import struct

import pytest

from harness import TIMEOUT_S, wait_until

REFUSAL, GET_STATUS, HELLO, HEARTBEAT, WELCOME, SPEAK_FOR = 1, 18, 80, 82, 100, 204
THIS_RELEASE = 0b11


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def frame(kind, body=b""):
    return struct.pack(">II", len(body), kind) + body


def hello(name, capabilities=THIS_RELEASE, cpus=1, extra=b""):
    machine = field(1, field(1, cpus)) + field(6, b"first")
    return frame(HELLO, field(1, capabilities) + field(2, name) + field(3, machine) + extra)


def connect(head):
    host, port = head.address.split(":")
    return socket.create_connection((host, int(port)), timeout=TIMEOUT_S)


def secure(head, node=None, newest=ssl.TLSVersion.TLSv1_3):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode, context.maximum_version = False, ssl.CERT_NONE, newest
    if node:
        context.load_cert_chain(node.dir / "node.pem")
    return context.wrap_socket(connect(head))


def answer(link, data):
    link.sendall(data)
    with link.makefile("rb", buffering=0) as stream:
        size, kind = struct.unpack(">II", stream.read(8))
        return kind, stream.read(size)


@pytest.fixture
def head(make_cluster):
    return make_cluster().listen()


@pytest.fixture
def idle_member(head):
    """Gives the folder of a node whose agent is stopped, so that a test can take the agent's place."""
    node = head.join("far")
    node.run("rota", "down")
    return node


def test_each_bad_peer_is_turned_away_with_a_reason(head, idle_member, make_cluster):
    foreigner = make_cluster().listen().join("far")
    for reason, dial, data in [
        ("TLS failed", lambda: connect(head), b"GET / HTTP/1.0\r\n\r\n"),
        ("unsupported protocol", lambda: secure(head, newest=ssl.TLSVersion.TLSv1_2), b""),
        ("not of this cluster", lambda: secure(head, foreigner), hello(b"far")),
        ("it has no certificate", lambda: secure(head), frame(GET_STATUS)),
        ("over this connection's limit", lambda: secure(head), struct.pack(">II", 1 << 20, HELLO)),
        ("4294967295 bytes", lambda: secure(head, idle_member), struct.pack(">II", 2**32 - 1, HELLO)),
        ("in the middle of a message", lambda: secure(head, idle_member), hello(b"far")[:-3]),
        ("for node far, not other", lambda: secure(head, idle_member), hello(b"other")),
        ("at most 65536 CPUs", lambda: secure(head, idle_member), hello(b"far", cpus=1 << 31)),
        ("too unlike the controller", lambda: secure(head, idle_member), hello(b"far", capabilities=0)),
    ]:
        with contextlib.suppress(OSError), dial() as link:
            link.sendall(data)
        wait_until(lambda: any("turned away 127.0.0.1" in line and reason in line
                               for line in head.log().splitlines()), reason)
    idle_member.up()
    assert head.output_of(head.submit("--wrap", "echo served")) == "served\n"


def test_silent_peers_are_dropped_while_others_are_served(make_cluster):
    head = make_cluster("SlurmdTimeout=2\n").listen()
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(link) for link in (secure(head), *(connect(head) for _ in range(200)))]
        assert head.join("door", "--login").run("squeue", "-h") == ""
        assert all(link.recv(1) == b"" for link in silent)
    assert 0 < head.log().count("did not say in time who it is") <= 100


def test_an_agent_of_a_later_release_is_served(head, idle_member):
    with secure(head, idle_member) as link:
        assert answer(link, hello(b"far", THIS_RELEASE | 1 << 40, extra=field(99, b"new")))[0] == WELCOME
        beat = field(1, 1000) + field(2, 120)
        assert answer(link, frame(500, b"a new kind") + frame(HEARTBEAT, beat)) == (HEARTBEAT, beat)
        head.wait_node("far", "idle")


def test_a_relayed_command_cannot_become_the_agent(head, idle_member):
    with secure(head, idle_member) as link:
        kind, body = answer(link, frame(SPEAK_FOR, field(1, 0) + field(2, 0)) + hello(b"far"))
    assert kind == REFUSAL and b"cannot become an agent" in body
