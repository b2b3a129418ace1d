from . import EchoRequest

EXAMPLE = EchoRequest("a toy")
STORED = {EXAMPLE: "echo"}
