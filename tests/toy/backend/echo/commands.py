from ..cli.analyses import Command, add_analysis
from . import EchoRequest, echo


def add_commands(commands):
    command = Command(EchoRequest, echo, lambda result: str(result.lengths))
    add_analysis(commands, "echo", "count letters", command)("prompt", nargs="?")
