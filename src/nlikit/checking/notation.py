"""Evidence in the notation of answers. A model cannot tell that 17:45 is 5:45 PM, or that 1240 is 1,240."""

from decimal import Decimal

import regex

from nlikit.checking.english import MONTHS

_YEAR = r"(?P<year>[12]\d{3})"
_MONTH = r"(?P<month>0?[1-9]|1[0-2])"
_DAY = r"(?P<day>0?[1-9]|[12]\d|3[01])"
# Only a day after the twelfth shows whether "25/09/2024" starts with its day or with its month.
_LATE_DAY = r"(?P<day>1[3-9]|2\d|3[01])"
_DATE = rf"{_YEAR}[-/]{_MONTH}[-/]{_DAY}|(?:{_LATE_DAY}[-/.]{_MONTH}|{_MONTH}[-/]{_LATE_DAY})[-/.]{_YEAR}"
_TIME = r"(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d|0)"
_STAMP = rf"(?:{_DATE})(?:[T ]{_TIME}(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?"
# Programs write "9:0-21:0" for opening hours, but "21:0" alone is a score.
_TIME_OR_RANGE = rf"{_TIME}(?: ?(?:[-–—]|to|until) ?{_TIME}|(?<!:0))"
_MOMENT = regex.compile(
    rf"(?<![\w:./-])(?:{_STAMP}|{_TIME_OR_RANGE})(?![\w/]|[:.-]\d| ?[ap]\.?m\b)", regex.IGNORECASE
)

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_NUMBER = regex.compile(
    r"(?<![\w.,/-])(?P<digits>(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*|0)(?:\.\d+)?)"
    rf"(?: (?P<scale>{'|'.join(_SCALES)}))?+(?!\w|[.,/-]\d)"
)
# Below this, equal numbers may be different things, like the versions 1.1 and 1.10.
_SMALLEST_RESPELT = 1000


def with_times_in_words(sentence: str) -> str:
    """`sentence`, with "(September 21, 2023)" after "2023-09-21", and "(5:45 PM)" after "17:45".

    "7:30" may be morning or evening, so it stays alone unless the sentence shows that it counts 24 hours.
    """
    hours = [hour for moment in _MOMENT.finditer(sentence) for hour in moment.captures("hour")]
    counts_24_hours = any(int(hour) > 12 or hour.startswith("0") for hour in hours)

    def explained(moment: regex.Match) -> str:
        parts = [_date(moment)] if moment["year"] else []
        if moment["hour"] and counts_24_hours:
            parts.append(" to ".join(map(_time, moment.captures("hour"), moment.captures("minute"))))
        return f"{moment[0]} ({', '.join(parts)})" if parts else moment[0]

    return _MOMENT.sub(explained, sentence)


def with_numbers_as_in(claim: str, evidence: str) -> str:
    """`evidence`, in which each large number that `claim` has too is spelt as it is there."""
    spellings = {_value(number): number[0] for number in _NUMBER.finditer(claim)}
    large = {value: spelling for value, spelling in spellings.items() if value >= _SMALLEST_RESPELT}
    return _NUMBER.sub(lambda number: large.get(_value(number), number[0]), evidence)


def _date(moment: regex.Match) -> str:
    month = MONTHS.split()[int(moment["month"]) - 1]
    return f"{month} {int(moment['day'])}, {moment['year']}"


def _time(hour: str, minute: str) -> str:
    half = "PM" if 12 <= int(hour) < 24 else "AM"
    return f"{int(hour) % 12 or 12}:{int(minute):02} {half}"


def _value(number: regex.Match) -> Decimal:
    digits = Decimal(number["digits"].replace(",", ""))
    return digits * _SCALES[number["scale"]] if number["scale"] else digits
