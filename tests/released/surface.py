"""Describing a function, a class or the command line as plain data, to compare two versions."""

import argparse
import dataclasses
import inspect
from unittest import mock


def parameters(function):
    """Each as `name`, with `=` after it if it is optional. `*` comes before the keyword-only ones."""
    listed = []
    for p in inspect.signature(function).parameters.values():
        if p.kind == p.KEYWORD_ONLY and not any(name.startswith("*") for name in listed):
            listed.append("*")
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        listed.append(stars + p.name + "=" * (p.default is not p.empty))
    return listed


def members(kind):
    """The public attributes that a class itself defines, and a dataclass's fields."""
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return [name for name in dict.fromkeys([*fields, *vars(kind)]) if not name.startswith("_")]


def flags(main):
    """For each command, its flags, and each flag's choices as `--flag=choice`."""
    with mock.patch.object(argparse.ArgumentParser, "parse_known_args", autospec=True) as parse:
        parse.side_effect = StopIteration
        try:
            main([])
        except StopIteration:
            return dict(_commands("cutaway", parse.call_args.args[0]))


def _commands(name, parser):
    found = []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield from _commands(f"{name} {word}", inner)
        for flag in action.option_strings:
            found += [flag, *(f"{flag}={choice}" for choice in action.choices or ())]
    yield name, found
