"""Runs a command on a pseudo-terminal of its own, and types into it as a person would."""
import fcntl
import os
import re
import select
import signal
import struct
import termios
import time

from harness import TIMEOUT_S


def take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # A test suite that was started in the background has these signals ignored.
    for number in signal.SIGINT, signal.SIGQUIT:
        signal.signal(number, signal.SIG_DFL)


class Terminal:
    def __init__(self, cluster, *command, rows=24, columns=80, env=None):
        self.master, self.slave = os.openpty()
        self.resize(rows, columns)
        self.first_modes = self.modes()
        self.unread = ""
        self.process = cluster.start(
            *command, stdin=self.slave, stdout=self.slave, stderr=self.slave, start_new_session=True,
            preexec_fn=take_terminal, env={"TERM": "dumb", **(env or {})})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()
        os.close(self.slave)

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def modes(self):
        return termios.tcgetattr(self.slave)

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, text):
        os.write(self.master, text.encode())

    def expect(self, pattern):
        """Reads up to the next match, and returns it."""
        deadline = time.monotonic() + TIMEOUT_S
        while not (match := re.search(pattern, self.unread)):
            ready, _, _ = select.select([self.master], [], [], max(deadline - time.monotonic(), 0))
            assert ready, f"gave up waiting for {pattern!r} after {self.unread!r}"
            self.unread += os.read(self.master, 65536).decode(errors="replace")
        self.unread = self.unread[match.end():]
        return match

    def ask(self, command):
        """Returns, as one line, what the shell on the terminal prints for the command."""
        self.type(f'echo "<""$({command})"">"\n')
        return self.expect(r'<([^"]*?)>')[1]

    def wait(self):
        return self.process.wait(TIMEOUT_S)
