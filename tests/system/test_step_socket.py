"""One user cannot keep other users' steps from reaching a node."""
import contextlib
import subprocess

import pytest

# This program sends the given part of a message on each of the given number of connections, and holds the
# connections until its input ends.
HOLDER = """
import resource, socket, struct, sys
resource.setrlimit(resource.RLIMIT_NOFILE, 2 * resource.getrlimit(resource.RLIMIT_NOFILE)[1:])
held = []
for size in map(int, sys.argv[2:]):
    held.append(socket.socket(socket.AF_UNIX))
    held[-1].connect(sys.argv[1])
    try:
        held[-1].sendall(struct.pack('>II', 32 << 20, 140) + bytes(size - 8))
    except OSError:
        pass
print(flush=True)
sys.stdin.read()
held[0].setblocking(False)
try:
    held[0].recv(1)
    print('turned away')
except BlockingIOError:
    print('kept')
except ConnectionResetError:
    print('turned away')
"""


@contextlib.contextmanager
def holding(user, *sizes):
    path = user.dir / "local" / "spool-n1" / "steps.sock"
    with user.start("python3", "-c", HOLDER, path, *sizes, stdin=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == "\n"
        yield holder


@pytest.mark.parametrize("sizes", [[(32 << 20) - 1] * 4 + [8], [8] * 1100], ids=["bytes", "connections"])
def test_only_the_user_who_holds_the_most_is_turned_away(lab, users, sizes):
    greedy, modest = (lab.as_user(user) for user in users)
    with holding(modest, 100) as slow, holding(greedy, *sizes):
        assert modest.run("srun", "-w", "n1", "echo", "ran") == "ran"
        assert f"uid {users[0].pw_uid}: too many" in lab.log("agent-n1")
        assert slow.communicate()[0] == "kept\n" or "silent for too long" in lab.log("agent-n1")
