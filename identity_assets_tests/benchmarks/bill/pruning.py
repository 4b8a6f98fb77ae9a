"""Which partitions a condition leaves. Only a comparison of the bare column with literals can rule one out."""

import operator
from datetime import date, timedelta

_COMPARISONS = {
    "$equal": operator.eq,
    "$not_equal": operator.ne,
    "$less": operator.lt,
    "$less_or_equal": operator.le,
    "$greater": operator.gt,
    "$greater_or_equal": operator.ge,
    "$between": lambda day, first, last: first <= day <= last,
    "$in": lambda day, *listed: day in listed,
}


def matching(condition, column, days):
    """Of the days, those on which some row may meet the condition, and those on which every row does."""
    if condition["kind"] == "Literal":
        return (days, days) if condition["value"]["value"].get("bool_value") else (set(), set())
    name = condition.get("function", {}).get("name", "").removeprefix("ZetaSQL:")
    arguments = condition.get("argument_list", [])
    if name in ("$and", "$or", "$not", "$is_true"):
        some, every = zip(*(matching(argument, column, days) for argument in arguments), strict=True)
        if name == "$not":
            return days - every[0], days - some[0]
        combine = set.union if name == "$or" else set.intersection
        return combine(*some), combine(*every)
    if name in _COMPARISONS:
        values = [_date(argument) for argument in arguments]
        if all(value or argument.get("column", 0) == column for value, argument in zip(values, arguments, strict=True)):
            met = {day for day in days if day and _COMPARISONS[name](*(value or day for value in values))}
            return met, met
    return days, set()


def is_never_met(condition):
    return not matching(condition, None, {date.min})[0]


def _date(expression):
    number = expression["value"]["value"].get("date_value") if expression["kind"] == "Literal" else None
    return None if number is None else date(1970, 1, 1) + timedelta(number)
