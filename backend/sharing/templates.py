"""The HTML templates in `assets/web`."""

from string import Template

from ..runtime.paths import ASSETS


def web_file(name: str) -> str:
    return (ASSETS / "web" / name).read_text(encoding="utf-8")


def filled(name: str, **parts: object) -> str:
    """The template with each `$part` replaced as it is given, so escape users' text first."""
    return Template(web_file(name)).substitute(parts)
