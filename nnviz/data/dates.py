"""Dates, as days since the start of 1970."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(days=1)
_YEAR_FIRST = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%Y年%m月%d日")
_MONTH_IN_WORDS = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y", "%d-%b-%y", "%b %Y", "%B %Y")
_EITHER_WAY = tuple(
    mark.join((*order, year))
    for mark in "/-"
    for year in ("%Y", "%y")
    for order in (("%d", "%m"), ("%m", "%d"))
)
_SPELLINGS = (*_YEAR_FIRST, *_MONTH_IN_WORDS, *_EITHER_WAY, "%d.%m.%Y", "%d.%m.%y")
_TIME = re.compile(
    r"[ T](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)?(?: ?(?:Z|UTC)|([-+]\d\d):?(\d\d))?$", re.IGNORECASE
)


class Dates(NamedTuple):
    days: list[float]
    unclear: str | None  # a date whose day and month could be either way round


def _without_time(text: str) -> tuple[str, float]:
    """The date, and the share of a day that its time adds."""
    found = _TIME.search(text)
    if not found:
        return text, 0
    hour, minute, second, half, zone_hours, zone_minutes = found.groups()
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    minutes = 60 * hours + int(minute) + float(second or 0) / 60
    if zone_hours:
        minutes -= 60 * int(zone_hours) + int(zone_hours[0] + zone_minutes)
    return text[: found.start()], minutes / (24 * 60)


def _read(dates: Iterable[str], spelling: str) -> dict[str, float] | None:
    try:
        return {date: (datetime.strptime(date, spelling) - EPOCH) / _DAY for date in dates}
    except ValueError:
        return None


def is_date(text: str) -> bool:
    return as_days([text]) is not None


def odd_ones(texts: Sequence[str]) -> list[str]:
    """Those that the commonest spelling does not fit."""
    dates = {text: _without_time(text)[0] for text in texts}
    distinct = list(dict.fromkeys(dates.values()))
    some = distinct[:: len(distinct) // 50 + 1]
    usual = max(_SPELLINGS, key=lambda spelling: sum(bool(_read([date], spelling)) for date in some))
    odd = {date for date in distinct if not _read([date], usual)}
    return [text for text, date in dates.items() if date in odd]


def as_days(texts: Sequence[str]) -> Dates | None:
    """None unless every text is a date, and all are spelled one way."""
    if not texts or not any(map(str.isdigit, texts[0])):
        return None
    first = _without_time(texts[0])[0]
    spellings = [spelling for spelling in _SPELLINGS if _read([first], spelling)]
    parts = list(map(_without_time, texts)) if spellings else []
    dates = dict.fromkeys(date for date, _ in parts)
    readings = [reading for spelling in spellings if (reading := _read(dates, spelling))]
    if not readings:
        return None
    unclear = next((date for date in dates if readings[0][date] != readings[-1][date]), None)
    return Dates([readings[0][date] + time for date, time in parts], unclear)


def as_text(days: float, precision: str = "minutes") -> str:
    """With no time at midnight."""
    try:
        moment = EPOCH + timedelta(seconds=round(days * _DAY.total_seconds()))
    except OverflowError, ValueError:
        return f"{days:g}"
    return re.sub(" 00:00(:00)?$", "", moment.isoformat(" ", precision))
