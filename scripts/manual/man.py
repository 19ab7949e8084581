"""Generates man pages. Each page has a name such as rota-sbatch, so that no page clashes with Slurm's."""
import re

from commands import Command, Option

HEADINGS = {"honoured": "OPTIONS", "ignored": "OPTIONS ACCEPTED WITH NO EFFECT", "refused": "OPTIONS REFUSED"}
KINDS = {"honoured": "", "ignored": "no effect: ", "refused": "refused: "}


def page_name(command: Command) -> str:
    return "rota" if command.name == "rota" else f"rota-{command.word}-{command.dialect}".rstrip("-")


def escape(text: str) -> str:
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga"), ("~", r"\(ti")):
        text = text.replace(plain, escaped)
    return re.sub(r"^\.", r"\\&.", text)


def bold(text: str) -> str:
    return rf"\fB{escape(text)}\fR"


def with_placeholders(text: str) -> str:
    return "".join(rf"\fI{part}\fR" if index % 2 else escape(part)
                   for index, part in enumerate(re.split(r"([A-Z][A-Z_]*)", text)))


def section(heading: str, rows: list[tuple[str, str]]) -> list[str]:
    return [f'.SH "{heading}"', *(f".TP\n{term}\n{text}" for term, text in rows)] if rows else []


def option_row(option: Option) -> tuple[str, str]:
    return ", ".join(map(bold, option.spellings)) + with_placeholders(option.argument), escape(option.help)


def first_sentence(command: Command) -> str:
    sentence = re.split(r"[.:](?: |$)", command.summary)[0]
    return escape(sentence[0].lower() + sentence[1:])


def page(command: Command, others: list[Command], version: str, date: str) -> str:
    lines = [f'.TH {page_name(command).upper()} 1 {date} "rota {version}" "rota manual"', ".nh", ".ad l",
             ".SH NAME", rf"{escape(page_name(command))} \- {first_sentence(command)}",
             ".SH SYNOPSIS", f"{bold(command.name)} {with_placeholders(command.synopsis)}".strip(),
             ".SH DESCRIPTION", escape(command.summary)]
    if command.notes:
        lines += [".PP", *map(escape, command.notes)]
    if not command.name.startswith("rota"):
        lines += [".PP", f"Where it is not on PATH, run it as {bold('rota ' + command.name)}."]
    lines += section("COMMANDS", [(with_placeholders(term), escape(text)) for term, text in command.verbs])
    for support, heading in HEADINGS.items():
        lines += section(heading, [option_row(row) for row in command.options if row.support == support])
    lines += section("ENVIRONMENT", [(bold(row.name), escape(KINDS[row.support] + row.help))
                                     for row in command.variables])
    lines += section("FIELDS", [(escape(f"Of {row.noun}{'' if row.have_values else ', with no value'}"),
                                 escape(", ".join(row.names))) for row in command.fields])
    lines += ['.SH "SEE ALSO"', ",\n".join(f"{bold(page_name(other))}(1)" for other in others)]
    return "\n".join(lines) + "\n"
