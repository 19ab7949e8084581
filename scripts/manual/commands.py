"""Reads each command's options and verbs from its --help, which is printed from the option tables."""
from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

HELP_COLUMN = 34  # This must match HELP_COLUMN in src/cli/common/option_help.c.
SUPPORT = {"Options:": "honoured", "Accepted, with no effect:": "ignored", "Refused:": "refused"}
VARIABLE_SUPPORT = {"Other variables:": "honoured", "Other variables, with no effect:": "ignored",
                    "Other variables, refused:": "refused"}
FIELDS = re.compile(r"Fields of (?P<noun>each [a-z ]+)(?P<empty>, with no value)?:")
OPTION = re.compile(r"(?P<spellings>-[^ =,\[]+(?:, -[^ =\[]+)?)(?P<argument>.*)")
VARIABLE = re.compile(r" \[env (\w+)\]$")


@dataclass
class Option:
    spellings: list[str]
    argument: str  # The text after the last spelling: "=LIMIT", " NAME", "[=MODE]" or "".
    help: str
    variable: str
    support: str


@dataclass
class Variable:
    name: str
    help: str
    support: str


@dataclass
class Fields:
    noun: str  # What a row describes, such as "each job".
    have_values: bool
    names: list[str] = field(default_factory=list)  # Each is a name, or "Name/%n" if it has a letter.


@dataclass
class Command:
    name: str  # "sbatch" or "rota up"
    synopsis: str
    summary: str
    options: list[Option] = field(default_factory=list)
    verbs: list[tuple[str, str]] = field(default_factory=list)  # Each verb's syntax and its help.
    notes: list[str] = field(default_factory=list)  # The other lines of the help.
    other_variables: list[Variable] = field(default_factory=list)  # Those that no option's row names.
    fields: list[Fields] = field(default_factory=list)
    dialect: str = ""  # "pbs" for the second form of a command that Grid Engine has too.

    @property
    def word(self) -> str:
        """The word that follows `rota` to run this command."""
        return self.name.split()[-1]

    @property
    def variables(self) -> list[Variable]:
        named = [Variable(option.variable, f"the same as {option.spellings[-1]}", option.support)
                 for option in self.options if option.variable]
        return list({variable.name: variable for variable in self.other_variables + named}.values())

    @property
    def verb_words(self) -> dict[str, str]:
        return {term.split()[0]: text for term, text in self.verbs if term[0].islower()}


def split_row(row: str) -> tuple[str, str]:
    if gap := re.search(r"(?<=\S)  +", row):
        return row[:gap.start()].strip(), row[gap.end():]
    if row[HELP_COLUMN - 1:HELP_COLUMN] == " " and re.search(r"[-A-Z]", row[:HELP_COLUMN]):
        return row[:HELP_COLUMN].strip(), row[HELP_COLUMN:]
    term, _, text = row.strip().partition(" ")
    return term, text


def parse_option(term: str, text: str, support: str) -> Option:
    match, variable = OPTION.fullmatch(term), VARIABLE.search(text)
    if not match:
        raise ValueError(f"cannot read the option {term!r}")
    return Option(match["spellings"].split(", "), match["argument"], VARIABLE.sub("", text),
                  variable[1] if variable else "", support)


def parse_help(name: str, text: str) -> Command:
    usage = re.search(r"^Usage: (.*)\n(.+)\n", text, re.MULTILINE)
    if not usage:
        raise ValueError(f"`{name} --help` gives no usage line and summary; print them with command_help")
    command = Command(name, usage[1].removeprefix(name).strip(), usage[2])
    heading = ""
    # The text of a long row is on a line of its own.
    for line in text[usage.end():].replace("\n" + " " * HELP_COLUMN, "  ").splitlines():
        if line.endswith(":") and not line.startswith(" "):
            heading = line
            if fields := FIELDS.fullmatch(line):
                command.fields.append(Fields(fields["noun"], not fields["empty"]))
        elif line.startswith("  ") and FIELDS.fullmatch(heading):
            command.fields[-1].names += line.split()
        elif line.startswith("  ") and heading in VARIABLE_SUPPORT:
            command.other_variables.append(Variable(*split_row(line), VARIABLE_SUPPORT[heading]))
        elif line.startswith("  ") and line.lstrip().startswith("-"):
            command.options.append(parse_option(*split_row(line), SUPPORT.get(heading, "honoured")))
        elif line.startswith("  "):
            command.verbs.append(split_row(line))
        elif line:
            command.notes.append(line)
    return command


def read_command(folder: Path, name: str, env: dict[str, str] | None = None) -> Command:
    program, *words = name.split()
    # The environment is emptied, so that the builder's SBATCH_ settings and locale play no part.
    shown = subprocess.run([str(folder / program), *words, "--help"], env=env or {},
                           stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return parse_help(name, shown.stdout)


def read_commands(folder: Path) -> list[Command]:
    """Returns rota itself, then rota's verbs, then the other commands in the folder."""
    rota = read_command(folder, "rota")
    links = sorted(path.name for path in folder.iterdir() if path.is_symlink())
    verbs = [f"rota {word}" for word in rota.verb_words if word not in links]
    return [rota, *(read_command(folder, name) for name in verbs + links)]


def read_pbs_forms(folder: Path, commands: list[Command]) -> list[Command]:
    """Returns the PBS form of each command whose options differ under PBS."""
    forms = [read_command(folder, command.name, {"ROTA_QSUB_DIALECT": "pbs"}) for command in commands]
    return [replace(form, dialect="pbs") for form in forms if form not in commands]
