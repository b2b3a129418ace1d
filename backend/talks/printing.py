"""Printing a talk's slides to PDF, in a Chrome or Chromium on this machine."""

import asyncio
import base64
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..runtime.errors import CutawayError

NO_BROWSER = (
    "Making a PDF needs Chrome or Chromium, and this machine has neither. Install one, or run "
    "kaleido_get_chrome. Or open the HTML slides in your own browser, and print them to PDF."
)
_SECONDS = 600
_printing = threading.Lock()
"""A browser takes hundreds of megabytes, so visitors take turns."""


def can_print() -> bool:
    """Whether this machine has a browser to print with."""
    from choreographer.browsers.chromium import Chromium

    return Chromium.find_browser(skip_local=False) is not None


async def _printed(address: str) -> bytes:
    from choreographer import Browser

    async with Browser(enable_extensions=False) as browser:
        tab = await browser.create_tab("")

        async def command(name: str, **parameters: Any) -> Any:
            reply = await tab.send_command(name, params=parameters)
            if fault := reply.get("error") or reply["result"].get("exceptionDetails"):
                raise CutawayError(f"The browser could not print the slides: {str(fault)[:300]}")
            return reply["result"]

        await command("Page.enable")
        loaded = tab.subscribe_once("Page.loadEventFired")
        await command("Page.navigate", url=address)
        await loaded
        await command("Runtime.evaluate", expression="drawAll()", awaitPromise=True)
        pdf = await command("Page.printToPDF", printBackground=True, preferCSSPageSize=True)
        return base64.b64decode(pdf["data"])


def as_pdf(html: str) -> bytes:
    """Print what `slides_html` wrote: a page a step, without the speaker's notes."""
    if not can_print():
        raise CutawayError(NO_BROWSER)
    # A thread of its own, since a notebook's thread already has an event loop.
    with _printing, tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as thread:
        (page := Path(folder, "slides.html")).write_text(html, encoding="utf-8")
        try:
            printing = asyncio.wait_for(_printed(page.as_uri()), _SECONDS)
            return thread.submit(asyncio.run, printing).result()
        except (OSError, RuntimeError) as error:
            raise CutawayError(f"The browser could not print the slides: {error!r}") from error
