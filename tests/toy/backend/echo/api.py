from ..runtime.blocking import taking_fields_of, wait_for
from . import EchoRequest
from . import echo as echoing

__all__ = ["echo"]


@taking_fields_of(EchoRequest)
def echo(request):
    return wait_for(echoing(request))
