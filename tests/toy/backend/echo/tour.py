from ..explorers import Stop
from . import EchoRequest

TOUR = (Stop("Long words give tall bars.", EchoRequest("one three")),)
