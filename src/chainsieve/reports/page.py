"""The template environment that every report and the console share."""

import functools
import math
import re
from datetime import UTC, date, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from chainsieve import __version__
from chainsieve.chain.addresses import is_address, short_address
from chainsieve.reports.about import About
from chainsieve.reports.marks import Tag, digit_runs, look_alikes_in, scam_of, tags_of

TEMPLATES = Path(__file__).with_name("templates")

_SPANS = (("year", 365 * 86_400), ("day", 86_400), ("hour", 3_600), ("minute", 60))
_MAGNITUDES = (("T", 1e12), ("B", 1e9))
_MISSING = "\N{EN DASH}"
_ADDRESS_IN_TEXT = re.compile(r"\b(0x[0-9a-f]{40})\b")
_LAST_MOMENT = 253_402_300_799


def number(value: object) -> str:
    """A count in full, a measure to about four digits, and anything else as text."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return _MISSING
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if isinstance(value, int):
        return f"{value:,}"
    if 1e3 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    for suffix, size in _MAGNITUDES:
        if size <= abs(value) < 1e15:
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"


def percent(share: float | None) -> str:
    if share is None or math.isnan(share):
        return _MISSING
    return f"{share:.0%}" if share == 0 or share >= 0.095 else f"{share * 100:.2g}%"


def moment(seconds: float | None, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """A Unix time, in UTC."""
    if seconds is None or not 0 <= seconds <= _LAST_MOMENT:
        return _MISSING
    return datetime.fromtimestamp(seconds, UTC).strftime(pattern)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    """A length of time in its largest fitting unit."""
    seconds = max(seconds, 0)
    unit, size = next((span for span in _SPANS if seconds >= 2 * span[1]), ("second", 1))
    return plural(round(seconds / size), unit)


def age(day: str) -> str:
    """How long ago a YYYY-MM-DD date was, in brackets. Nothing for today, or for other text."""
    try:
        days = (datetime.now(UTC).date() - date.fromisoformat(day)).days
    except ValueError:
        return ""
    return f"({duration(days * 86_400)} ago)" if days > 0 else ""


@pass_context
def _tags(context: Context, address: str) -> list[Tag]:
    """By the page's `lists`, which macros see only if they were imported `with context`."""
    lists = context.get("lists")
    return [] if lists is None else tags_of(lists, address)


def environment(*folders: Path) -> Environment:
    """Templates from these folders and the reports' own. Every value is escaped."""
    templates = Environment(
        loader=FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(
        number=number,
        percent=percent,
        moment=moment,
        plural=plural,
        duration=duration,
        age=age,
        short=short_address,
        split_addresses=_ADDRESS_IN_TEXT.split,
        tags=_tags,
        scam=scam_of,
        look_alikes=look_alikes_in,
        digit_runs=digit_runs,
    )
    templates.tests["address"] = lambda value: isinstance(value, str) and is_address(value)
    templates.tests["hash"] = lambda value: (
        isinstance(value, str) and len(value) == 66 and is_address(value[:42])
    )
    # The console replaces `link`; a report has nowhere to link to.
    templates.globals.update(version=__version__, link=lambda _: None)
    return templates


_reports = functools.cache(environment)


def render(template: str, about: About, **context: object) -> str:
    """One self-contained page, from a template that extends `report.html`."""
    return _reports().get_template(template).render(context, about=about)
