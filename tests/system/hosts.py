"""Makes hosts in network namespaces on a private switch, for tests between machines.

Nothing is added to this machine's own network. Each namespace is kept alive by a holder process, which
reads a pipe from the test. So no namespace outlives the test, however the test ends.
"""
import functools
import os
import shutil
import signal
import subprocess
import uuid
from pathlib import Path

from harness import process_state, wait_until

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def tool(name):
    return shutil.which(name, path=PATH)


@functools.cache
def obstacle():
    """Returns the reason why hosts cannot be made on this machine, or None."""
    if os.geteuid() != 0:
        return "making network namespaces needs root"
    if not all(map(tool, ("ip", "unshare", "nsenter"))):
        return "ip, unshare or nsenter is not installed"
    probe = subprocess.run([tool("unshare"), "--net", tool("ip"), "-batch", "-"],
                           capture_output=True, text=True,
                           input="link add name sw type bridge\nlink add name v0 type veth peer name v1\n")
    return f"network namespaces do not work here: {probe.stderr.strip()}" if probe.returncode else None


class Namespace:
    def __init__(self, name):
        self.name = name
        self.holder = subprocess.Popen(
            [tool("unshare"), "--net", "--uts", "sh", "-c", f"hostname {name} && echo && exec cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.holder.stdout and self.holder.stdout.readline(), f"cannot make the host {name}"
        # Unlike `ip netns exec`, nsenter leaves /sys, and so the cgroups, as they are.
        self.enter = [tool("nsenter"), f"--target={self.holder.pid}", "--net", "--uts"]

    def ip(self, *commands):
        subprocess.run([*self.enter, tool("ip"), "-batch", "-"], input="\n".join(commands),
                       text=True, check=True)

    def unrouted_packets(self):
        names, counts = Path(f"/proc/{self.holder.pid}/net/snmp").read_text().splitlines()[:2]
        return int(counts.split()[names.split().index("OutNoRoutes")])

    def processes(self):
        """Returns the processes that were started on this host, except for its holder."""
        own = os.readlink(f"/proc/{self.holder.pid}/ns/net")
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if os.readlink(entry / "ns/net") == own and int(entry.name) != self.holder.pid:
                    found.append(int(entry.name))
            except OSError:
                continue
        return found

    def crash(self):
        """Ends every process on the host at once, so that no process can react to the end of another."""
        while pids := self.processes():
            for number in signal.SIGSTOP, signal.SIGKILL:
                for pid in pids:
                    try:
                        os.kill(pid, number)
                    except ProcessLookupError:
                        continue
            wait_until(lambda: not any(map(process_state, pids)), f"the processes of {self.name} to end")

    def close(self):
        self.crash()
        self.holder.communicate()


class Host(Namespace):
    def __init__(self, name, switch, number):
        super().__init__(name)
        self.switch, self.port, self.address = switch, f"port{number}", f"10.77.0.{number}"
        switch.ip(f"link add name {self.port} type veth peer name eth0 netns {self.holder.pid}",
                  f"link set {self.port} master sw up")
        self.ip("link set lo up", f"address add {self.address}/24 dev eth0", "link set eth0 up")

    def reboot(self, folder):
        """Makes later processes see another boot id, which is kept in the folder."""
        self.crash()
        boot_id = folder / f"boot-{uuid.uuid4()}"
        boot_id.write_text(f"{uuid.uuid4()}\n")
        self.enter = [*self.enter, tool("unshare"), "--mount", "sh", "-c",
                      'mount --bind "$0" /proc/sys/kernel/random/boot_id && exec "$@"', boot_id]

    def cut_off(self):
        """Makes the host's packets vanish, without any error that would tell the host."""
        self.switch.ip(f"link set {self.port} nomaster")

    def heal(self):
        self.switch.ip(f"link set {self.port} master sw")


class Network:
    def __init__(self):
        self.switch = Namespace("switch")
        self.switch.ip("link add name sw type bridge", "link set sw up")
        self.hosts = []

    def add_host(self, name):
        self.hosts.append(Host(name, self.switch, len(self.hosts) + 1))
        return self.hosts[-1]

    def close(self):
        for namespace in *self.hosts, self.switch:
            namespace.close()
