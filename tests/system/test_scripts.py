"""Tests the project's own scripts."""
import json
import os
import subprocess

import pytest

from harness import ROOT


def check_layers(tree, path, line):
    (tree / path).parent.mkdir(parents=True)
    (tree / path).write_text(f"/* A source. */\n{line}\n")
    return subprocess.run([ROOT / "scripts/check-layers", tree], text=True, capture_output=True)


@pytest.mark.parametrize("path, line", [
    ("controller/loop.c", '#include "base/map.h"'),
    ("cli/rota/why.c", '#include "core/explain/finding.h"'),
    ("wire/codec.c", '#include "model.pb-c.h"'),
    ("store/store.c", "#include <unistd.h>"),
    ("core/planner/fit.c", "#include <string.h>"),
    ("controller/main.c", '#include "controller/requests/explain/logs.h"'),
    ("controller/requests/explain/logs.c", '#include "controller/requests/submit.h"'),
    ("node/agent/agent.c", '#include "node/common/spool.h"'),
    ("cli/slurm/submit/batch_script.c", '#include "cli/pbs/for_sbatch.h"'),
])
def test_a_downward_include_passes(tmp_path, path, line):
    result = check_layers(tmp_path, path, line)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("path, line, reason", [
    ("base/map.c", '#include "model/job.h"', "may include only"),
    ("base/map.c", "#  include <model/job.h>", "may include only"),
    ("node/agent.c", '#include "store/store.h"', "may include only"),
    ("cli/main.c", '#include "core/planner/fit.h"', "may include only"),
    ("core/core.h", '#include "os/clock.h"', "may include only"),
    ("core/core.c", '#include "core/../os/clock.h"', "path from src/"),
    ("core/core.c", "#include <time.h>", "no clock"),
    ("model/job.c", "#include <stdio.h>", "no I/O"),
    ("client/client.c", '#include "model.pb-c.h"', "only wire/"),
    ("controller/loop/peer.c", '#include "controller/nodes/agents.h"', "only these subfolders"),
    ("controller/requests/submit.c", '#include "controller/controller.h"', "only these subfolders"),
    ("node/confine/cgroup.c", '#include "node/agent/logind.h"', "only these subfolders"),
    ("node/agent/agent.c", '#include "node/relay/relay.h"', "only these subfolders"),
    ("cli/pbs/qstat.c", '#include "cli/sge/request.h"', "only these subfolders"),
    ("cli/slurm/submit/sbatch.c", '#include "cli/pbs/for_sbatch.h"', "only these subfolders"),
])
def test_any_other_include_is_named_with_its_line(tmp_path, path, line, reason):
    result = check_layers(tmp_path, path, line)
    assert result.returncode == 1
    assert f"{path}:2: " in result.stderr and reason in result.stderr


def test_a_new_folder_needs_a_place_among_the_layers(tmp_path):
    assert "extras is not a layer" in check_layers(tmp_path, "extras/new.c", "").stderr
    assert "extras is a new subfolder" in check_layers(tmp_path, "node/extras/new.c", "").stderr


def check_records(tree, members, fields):
    (tree / "job.h").write_text(f"struct job {{\n    {members}\n}};\n")
    (tree / "job.c").write_text(f"RECORD_TYPE(job, {', '.join(f'FIELD(job, {name})' for name in fields)});\n")
    return subprocess.run([ROOT / "scripts/check-records", tree], text=True, capture_output=True)


MEMBERS = "uint64_t id; const char *name, *path; /* a; b, */ VECTOR(struct step) steps; bool held, requeues;"
FIELDS = ["id", "name", "path", "steps", "held", "requeues"]


def test_a_complete_record_type_passes(tmp_path):
    result = check_records(tmp_path, MEMBERS, FIELDS)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("forgotten", FIELDS)
def test_a_member_that_its_record_type_leaves_out_is_named(tmp_path, forgotten):
    result = check_records(tmp_path, MEMBERS, [name for name in FIELDS if name != forgotten])
    assert result.returncode == 1 and f"RECORD_TYPE(job) leaves out {forgotten};" in result.stderr


def test_a_member_that_its_record_type_repeats_is_named(tmp_path):
    assert "lists held more than once" in check_records(tmp_path, MEMBERS, FIELDS + ["held"]).stderr


def check_cycles(tree, calls, unbuilt=()):
    """Builds one file for each key of `calls`, whose function calls those of the files that the key lists."""
    (tree / "src").mkdir()
    entries = []
    for name, callees in calls.items():
        source = tree / f"src/{name}.c"
        declarations = "".join(f"void run_{callee}(void);" for callee in callees)
        body = "".join(f"run_{callee}();" for callee in callees)
        source.write_text(f"{declarations} void run_{name}(void) {{ {body} }}\n")
        command = f"cc -o {name}.o -c {source}"
        entries.append({"directory": str(tree), "file": str(source), "command": command})
        if name not in unbuilt:
            subprocess.run(command.split(), cwd=tree, check=True)
    (tree / "compile_commands.json").write_text(json.dumps(entries))
    return subprocess.run([ROOT / "scripts/check-cycles", tree, tree / "src"], text=True, capture_output=True)


def test_calls_that_point_one_way_pass(tmp_path):
    result = check_cycles(tmp_path, {"a": ["b", "c"], "b": ["c"], "c": ["elsewhere"]})
    assert (result.returncode, result.stderr) == (0, "")


def test_a_cycle_is_named_with_its_files_and_symbols(tmp_path):
    result = check_cycles(tmp_path, {"a": ["b"], "b": ["c"], "c": ["a", "leaf"], "leaf": []})
    assert result.returncode == 1
    assert "a.c -> b.c -> c.c -> a.c" in result.stderr and "c.c uses run_a" in result.stderr
    assert "leaf" not in result.stderr


def test_an_unfinished_build_cannot_pass_the_check_for_cycles(tmp_path):
    result = check_cycles(tmp_path, {"a": ["b"], "b": ["a"]}, unbuilt=["b"])
    assert result.returncode == 1 and "b.c has no object" in result.stderr


def install_packages(folder, missing, *groups):
    """Runs the script against a mock apt. Returns its result and apt's command lines."""
    mocks = {"dpkg-query": f'[ "$3" != "{missing}" ] && echo installed',
             "apt-get": f'echo "$*" >>{folder}/calls', "sudo": 'exec "$@"'}
    for name, body in mocks.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    (folder / "calls").touch()
    result = subprocess.run([ROOT / "scripts/install-packages", *groups], text=True, capture_output=True,
                            env={"PATH": f"{folder}:{os.defpath}"})
    return result, (folder / "calls").read_text().splitlines()


def test_only_a_missing_package_is_installed(tmp_path):
    result, (update, install) = install_packages(tmp_path, "cmake", "build", "test")
    assert result.returncode == 0
    assert update.endswith(" update") and install.endswith(" install --no-install-recommends cmake")


def test_apt_is_left_alone_when_nothing_is_missing(tmp_path):
    result, calls = install_packages(tmp_path, "mypy", "build")
    assert (result.returncode, result.stdout, calls) == (0, "", [])


def test_an_unknown_group_of_packages_is_refused(tmp_path):
    result, calls = install_packages(tmp_path, "cmake", "build", "biuld")
    assert (result.returncode, calls) == (2, [])
    assert 'no group "biuld"' in result.stderr
