#!/usr/bin/env python3
"""Prints docs/compatibility.md for the build whose commands are in the folder named."""
import sys
from collections.abc import Iterator
from pathlib import Path

from commands import Command, Option, read_commands, read_pbs_forms

PREFACE = """\
# Compatibility

Use this page to check whether rota supports an option, an input variable or a format field in your scripts.
Each option and variable of the Slurm, Grid Engine and PBS commands is one of three kinds. An option or a
field that is not listed is an error.

| Kind | What happens |
|---|---|
| Honoured | The option works as it does in the original command. `COMMAND --help` describes it |
| Ignored | The option has no effect. A warning is kept with the job, or is printed on a terminal |
| Refused | The command fails, and says what to do instead |

A field with no value is accepted, and shows the same in every row: what Slurm shows when that feature is
not in use. Except in `sacctmgr`, asking for one prints a warning on a terminal, or with `--verbose`.

Where behaviour differs, see the pages on [Slurm](from-slurm.md), [Grid Engine](from-grid-engine.md) and
[PBS](pbs.md). This page is made from the commands' own tables:
`scripts/manual/compatibility.py build/bin >docs/compatibility.md`."""


def family(command: Command) -> str:
    if command.dialect == "pbs" or command.name in ("pbsnodes", "qsig"):
        return "PBS and Torque"
    return "Grid Engine" if command.name.startswith("q") else "Slurm"


def spelled(option: Option) -> str:
    return "/".join(f"`{spelling}`" for spelling in option.spellings)


def section(command: Command) -> Iterator[str]:
    yield f"### {command.name}"
    honoured = [spelled(option) for option in command.options if option.support == "honoured"]
    yield f"Honoured: {', '.join(honoured)}." if honoured else "This command has no options."
    variables = sorted(command.variables, key=lambda variable: variable.name)
    if honoured := [f"`{variable.name}`" for variable in variables if variable.support == "honoured"]:
        yield f"Honoured variables: {', '.join(honoured)}."
    others = [(spelled(option), option.support, option.help) for option in command.options]
    others += [(f"`{variable.name}`", variable.support, variable.help) for variable in variables]
    rows = [f"| {name} | {support.title()} | {text.replace('|', '&#124;')} |"
            for name, support, text in others if support != "honoured"]
    if rows:
        titles = "| Option or variable | Kind | Why, or what to do instead |"
        yield "\n".join([titles, "|---|---|---|", *rows])
    for fields in command.fields:
        names = ", ".join("/".join(f"`{part}`" for part in name.split("/")) for name in fields.names)
        yield f"Fields of {fields.noun}{'' if fields.have_values else ', with no value'}: {names}."


def page(folder: Path) -> str:
    commands = [command for command in read_commands(folder) if not command.name.startswith("rota")]
    commands = sorted(commands + read_pbs_forms(folder, commands), key=lambda command: command.name)
    parts = [PREFACE]
    for heading in "Slurm", "Grid Engine", "PBS and Torque":
        parts.append(f"## {heading}")
        parts += [part for command in commands if family(command) == heading for part in section(command)]
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(page(Path(sys.argv[1])))
