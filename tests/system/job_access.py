"""Helpers for the tests that reach into a running job."""
import contextlib
import re
import socket
import sys
from pathlib import Path

import pytest

from harness import TIMEOUT_S

SSHD = Path("/usr/sbin/sshd")
needs_sshd = pytest.mark.skipif(not SSHD.exists(), reason="needs openssh-server")

# Each connection gets back what it has sent, once it has closed its sending side.
ECHO_SERVER = """
import socketserver
class Echo(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(self.rfile.read())
socketserver.ThreadingTCPServer.request_queue_size = 128
server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo)
print(server.server_address[1], flush=True)
server.serve_forever()
"""


def start_echo_job(cluster):
    """Returns the job, and the port on which it serves."""
    (cluster.work / "echo.py").write_text(ECHO_SERVER)
    job = cluster.submit("-o", "port-%j", "--wrap", f"exec {sys.executable} echo.py")
    return job, int(cluster.wait_text(f"port-{job}"))


@contextlib.contextmanager
def forwarding(cluster, *arguments):
    """Gives the running `rota forward`, with the port on which it listens as `port`."""
    with cluster.start("rota", "forward", *arguments) as forward:
        try:
            forward.port = int(re.match(r"http://127\.0\.0\.1:(\d+)/", forward.stdout.readline())[1])
            yield forward
        finally:
            forward.terminate()


def send_all(port, data):
    connection = socket.create_connection(("127.0.0.1", port), TIMEOUT_S)
    connection.sendall(data)
    connection.shutdown(socket.SHUT_WR)
    return connection


def echoed(port, data):
    with send_all(port, data) as connection, connection.makefile("rb") as answer:
        return answer.read()


def write_ssh_config(cluster):
    """Returns the options that make ssh or scp use the settings."""
    path = cluster.work / "ssh_config"
    path.write_text(cluster.run("rota", "ssh-config"))
    return "-F", path, "-oBatchMode=yes"
