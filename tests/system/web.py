"""Runs a `rota web` for one test, and makes calls to it."""
import http.client
import json
import socket
import urllib.parse
from dataclasses import dataclass

from harness import TIMEOUT_S

API = "/api/v1"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.body)

    @property
    def refusal(self):
        assert self.json["error"]["message"]
        return self.status, self.json["error"]["code"]


class Server:
    """Use a server in a `with` block. `tls` is an SSL context that trusts the server's certificate."""

    def __init__(self, cluster, *options, tls=None, env=None):
        self.process = cluster.start("rota", "web", "--listen", "127.0.0.1:0", *options, env=env)
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.stderr.read()
        parts = urllib.parse.urlsplit(self.url)
        self.address, self.origin = (parts.hostname, parts.port), f"{parts.scheme}://{parts.netloc}"
        self.token, self.tls = parts.query.removeprefix("token="), tls

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        errors = self.process.communicate(timeout=TIMEOUT_S)[1]
        assert (self.process.returncode, errors) == (0, "")

    def connect(self):
        return socket.create_connection(self.address, TIMEOUT_S)

    def send(self, path, method="GET", body=None, token=None, headers=()):
        """Returns the response as soon as it begins. An empty token sends no token."""
        token = self.token if token is None else token
        connection = (http.client.HTTPSConnection(*self.address, timeout=TIMEOUT_S,
                                                  context=self.tls) if self.tls
                      else http.client.HTTPConnection(*self.address, timeout=TIMEOUT_S))
        connection.request(method, path, body if isinstance(body, bytes | None) else json.dumps(body),
                           {"Connection": "close", **({"Authorization": f"Bearer {token}"} if token else {}),
                            **dict(headers)})
        return connection.getresponse()

    def call(self, *arguments, **options):
        with self.send(*arguments, **options) as response:
            return Reply(response.status, response.headers, response.read())

    def get(self, path, **options):
        reply = self.call(API + path, **options)
        assert reply.status == 200, reply
        return reply.json

    def post(self, path, body=None, **options):
        return self.call(API + path, "POST", body, **options)


def events_in(stream):
    """Yields the events of a stream until the stream ends, and checks each event against its id."""
    last_id = None
    for line in stream:
        field, _, value = line.decode().rstrip("\n").partition(": ")
        if field == "id":
            last_id = int(value)
        elif field == "data":
            event = json.loads(value)
            assert event["cursor"] == last_id
            yield event
