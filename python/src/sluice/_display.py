"""Shows progress and results: in a notebook as one output that changes, and elsewhere through the logger `sluice`."""

import logging
import sys
import time
from collections.abc import Sequence
from html import escape
from typing import Any, Self

_log = logging.getLogger("sluice")
_SECONDS_BETWEEN_FRAMES = 0.2
_SECONDS_BETWEEN_LINES = 10


def report_frame(page: str) -> str:
    """A report is a whole page with its own styles. The base keeps its links to its sections inside the frame."""
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    style = "box-sizing:border-box;width:100%;height:640px;border:1px solid #8884;border-radius:6px;resize:vertical"
    return f'<iframe title="Sluice report" sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Progress:
    """The progress of one call. A call with no steps and nothing to say shows nothing."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._began = self._logged = time.monotonic()
        self._drawn = 0.0
        self._running: dict[str, dict[str, Any]] = {}
        self._finished = 0
        self._output: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is not None and self._output is not None:
            said = f"{self._title}: {'interrupted' if issubclass(error, KeyboardInterrupt) else 'failed'}."
            self._show(said, f"<p>{escape(said)}</p>")

    def step(self, step: dict[str, Any]) -> None:
        now = time.monotonic()
        if step["finished"]:
            self._running.pop(step["id"], None)
            self._finished += 1
        else:
            self._running[step["id"]] = step
        if step["finished"] or now - self._logged > _SECONDS_BETWEEN_LINES:
            self._logged = now
            _log.info("%s: %s", step["name"], step["detail"])
        if now - self._drawn > _SECONDS_BETWEEN_FRAMES and _in_notebook():
            self._drawn = now
            done = f", {self._finished} step{'s' * (self._finished > 1)} done" if self._finished else ""
            state = f"{self._title}: {now - self._began:.0f} s{done}"
            self._show(state, f"<div><b>{escape(state)}</b></div>{''.join(map(_bar, self._running.values()))}")

    def finish(self, answer: str = "", notes: Sequence[str] = (), report: str | None = None) -> None:
        """Puts the outcome in place of the steps."""
        if answer:
            _log.info("%s", answer)
        if not _in_notebook():
            for note in notes:
                _log.warning("Note: %s", note)
        elif answer or notes or report or self._output is not None:
            lines = [line for line in (answer, *(f"Note: {note}" for note in notes)) if line]
            self._show("\n".join(lines), "".join(f"<p>{escape(line)}</p>" for line in lines) + (report_frame(report) if report else ""))

    def _show(self, text: str, html: str) -> None:
        bundle = {"text/plain": text, "text/html": html}
        if self._output is None:
            self._output = sys.modules["IPython"].display.display(bundle, raw=True, display_id=True)
        else:
            self._output.update(bundle, raw=True)


def _bar(step: dict[str, Any]) -> str:
    share = f' max="{step["total"]}" value="{step["done"]}"' if step["total"] else ""
    return f'<div><progress style="margin-right:.6em"{share}></progress>{escape(step["name"])}: {escape(step["detail"])}</div>'
