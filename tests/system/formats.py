"""Helpers for making and reading the fixtures in tests/formats."""
import re
import subprocess

from harness import BIN, ROOT

FORMATS = ROOT / "tests/formats"


def samples(verb, stdin=""):
    return subprocess.run([BIN.parent / "tests/formats/rota-samples", verb], input=stdin, text=True,
                          stdout=subprocess.PIPE, check=True).stdout


def constants():
    """Lists the enum constants that are sent or stored.

    Such constants travel as plain numbers, so their headers write the numbers out, as in "JOB_RUNNING =
    1".
    """
    headers = [ROOT / "src/base/error.h", *ROOT.glob("src/model/**/*.h"), *ROOT.glob("src/wire/*.h")]
    enums = [body for header in sorted(headers)
             for body in re.findall(r"^enum \w+ \{(.*?)^\}", header.read_text(), re.MULTILINE | re.DOTALL)]
    return [line for body in enums for line in re.findall(r"^ +(\w+ = \d+(?: << \d+)?),", body, re.MULTILINE)]


def transcript(cluster, commands):
    return "".join(f"$ {command}\n{cluster.run(*command.split())}\n" for command in commands)
