"""A toy explorer, which counts the letters of each word."""

from dataclasses import dataclass

from ..runtime.work import at_once


@dataclass(frozen=True)
class EchoRequest:
    prompt: str
    model: str = "none"


@dataclass(frozen=True)
class Echo:
    request: EchoRequest
    lengths: tuple[int, ...]

    def to_json(self):
        return {"lengths": self.lengths}


def echo(request):
    return at_once(Echo(request, tuple(map(len, request.prompt.split()))))
