"""Parse weight and duration columns into numbers."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hypertraj.io.tables.dates import RowErrorHandler, parse_unit_microseconds
from hypertraj.io.tables.headings import THREE_DIGIT_GROUP, normalize_heading
from hypertraj.io.tables.sample import SAMPLE_ROWS
from hypertraj.io.tables.table import cast_to_text

_ZERO = r"^\W*0+([.,]0*)?\W*$"
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|\b[A-Z]{3}\b|\bkr\b\.?|\bFr\b\.?|zł|Kč"
_GROUP_MARKS = r"\p{Zs}'’"  # besides the comma or point that is not the decimal mark


class ParsedNumbers(NamedTuple):
    values: np.ndarray  # NaN where a cell is not a number, or is ambiguous
    is_ambiguous: np.ndarray


class DurationColumn(NamedTuple):
    lengths: np.ndarray
    unit: int | None  # in microseconds; None if the table does not specify it


def _match_pattern(texts: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy()


def _parse_with_decimal_mark(texts: pa.ChunkedArray, mark: str) -> np.ndarray:
    group = f"[{_GROUP_MARKS}{',' if mark == '.' else '.'}]"
    integer = (
        rf"\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}}"  # or lakhs
    )
    is_valid = _match_pattern(
        texts, rf"^[-+]?(({integer})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    )
    plain = pc.replace_substring(pc.replace_substring_regex(texts, group, ""), ",", ".")
    return pc.if_else(is_valid, plain, "nan").cast(pa.float64()).to_numpy()


def _cast_plain_numbers(column: pa.ChunkedArray) -> np.ndarray | None:
    """Return the values if Arrow parses them all, and the first rows show that a point is decimal."""
    head = column[:SAMPLE_ROWS]
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if column.type not in (pa.string(), pa.large_string()) or any(
            "." in text and not THREE_DIGIT_GROUP.match(text)
            for text in head.drop_null().to_pylist()
        ):
            number_type = pa.float64()
        else:
            number_type = pa.int64()
        head.cast(number_type, safe=False)  # fail fast: Arrow scans all rows before raising
        return column.cast(number_type, safe=False).to_numpy().astype(float, copy=False)
    return None


def parse_numbers(
    column: pa.ChunkedArray, separator: str | None = None, is_money: bool = False
) -> ParsedNumbers:
    """Parse numbers with either decimal mark and any digit grouping.

    A cell such as 1,250 follows the convention that the other cells show. Failing that, its mark
    groups thousands in money. So does a comma that pads a zero while other cells have no mark, and
    such a point if ``separator`` is the semicolon of the locales with a decimal comma.
    """
    if (values := _cast_plain_numbers(column)) is not None:
        return ParsedNumbers(values, np.zeros(len(values), bool))
    encoded = cast_to_text(column).dictionary_encode().combine_chunks()
    texts = pc.replace_substring(pa.chunked_array([encoded.dictionary]), "−", "-")
    if (is_fullwidth := _match_pattern(texts, "[０-９]")).any():
        texts = pc.if_else(is_fullwidth, pc.utf8_normalize(texts, "NFKC"), texts)
    with_point, with_comma = (_parse_with_decimal_mark(texts, mark) for mark in ".,")
    values = np.where(np.isnan(with_point), with_comma, with_point)
    is_ambiguous = _match_pattern(texts, f"^{THREE_DIGIT_GROUP.pattern}")
    shows_point = (np.isnan(with_comma) & ~np.isnan(with_point)).any()
    shows_comma = (np.isnan(with_point) & ~np.isnan(with_comma)).any()
    has_commas = _match_pattern(texts, ",").any()
    suggests_groups = (
        _match_pattern(texts, r"[.,]\d\d0$").any() and _match_pattern(texts, r"^-?[1-9]\d*$").any()
    )
    if shows_point or shows_comma:
        is_resolved = shows_point != shows_comma
        values = np.where(is_ambiguous & shows_comma, with_comma, values)
    elif is_money or (suggests_groups and (has_commas or separator == ";")):
        is_resolved = True
        values = np.where(abs(with_comma) > abs(with_point), with_comma, values)
    else:  # a point is decimal, unless the separator or the cells cast doubt on it
        is_resolved = not has_commas and (
            separator == "," or not (suggests_groups or separator == ";")
        )
    is_ambiguous = is_ambiguous & (not is_resolved)
    codes = encoded.indices.to_numpy()
    return ParsedNumbers(np.where(is_ambiguous, np.nan, values)[codes], is_ambiguous[codes])


def parse_amounts(column: pa.ChunkedArray, separator: str | None) -> ParsedNumbers:
    """Parse numbers that may have one currency, a percent sign, or an accountant's parentheses."""
    if (values := _cast_plain_numbers(column)) is not None:
        return ParsedNumbers(values, np.zeros(len(values), bool))
    encoded = cast_to_text(column).dictionary_encode().combine_chunks()
    texts = pa.chunked_array([encoded.dictionary])
    currencies = pc.struct_field(pc.extract_regex(texts, f"(?P<unit>{_CURRENCY})"), "unit")
    is_money = len(currencies.drop_null().unique()) == 1
    if is_money:
        texts = pc.replace_substring_regex(texts, rf"\p{{Zs}}*({_CURRENCY})\p{{Zs}}*", "")
    divisors = np.where(_match_pattern(texts, "%$"), 100, 1)
    texts = pc.replace_substring_regex(texts, r"\p{Zs}*%$", "")
    texts = pc.replace_substring_regex(texts, r"^\((.*)\)$", r"-\1")
    values, is_ambiguous = parse_numbers(texts, separator, is_money)
    codes = encoded.indices.to_numpy()
    return ParsedNumbers((values / divisors)[codes], is_ambiguous[codes])


def read_weights(
    column: pa.ChunkedArray,
    raise_error: RowErrorHandler,
    is_required: bool,
    separator: str | None = None,
) -> tuple[np.ndarray, str | None]:
    """Return the weights, and None.

    If some amounts have no certain value, raise ValueError if ``is_required``. Otherwise return 0
    for each zero, 1 for each other row, and a caution.
    """
    weights, is_ambiguous = parse_amounts(column, separator)
    is_unparsed = ~np.isfinite(weights)
    if not is_unparsed.any():
        return weights, None
    texts = cast_to_text(column)
    is_invalid = is_unparsed & (is_required | np.isinf(weights) | ~_match_pattern(texts, r"\d"))
    row = int((is_invalid if is_invalid.any() else is_unparsed).argmax())
    text = texts[row].as_py()
    problem = f"the weight {text!r} is not a plain number" if text else "the weight is missing"
    if is_ambiguous[row]:
        problem = f"the weight {text!r} could have a decimal mark or a thousands separator"
    remedy = "save the column as plain numbers, such as 1250 or 1.25"
    if is_invalid.any():
        raise_error(
            row,
            f"{problem}; {remedy}, or pass weight='none' (--weight none) to read every row as a link",
        )
    caution = (
        f"The weights are not used, and each row counts as 1: {problem}. To use them, {remedy}."
    )
    return np.where((weights == 0) | _match_pattern(texts, _ZERO), 0.0, 1.0), caution


def read_durations(
    column: pa.ChunkedArray, heading: str, raise_error: RowErrorHandler, separator: str | None
) -> DurationColumn:
    """Parse numbers, whose unit ``heading`` may specify, or timedeltas such as 0:03:20 and 2 days."""
    if pa.types.is_duration(column.type):
        durations = DurationColumn(column.to_numpy() / np.timedelta64(1, "us"), unit=1)
    elif np.isnan(lengths := parse_numbers(column, separator).values).all():
        timedeltas = pd.to_timedelta(cast_to_text(column).to_numpy(), errors="coerce")
        durations = DurationColumn(np.asarray(timedeltas / pd.Timedelta(1, "us")), unit=1)
    else:
        unit = normalize_heading(heading).removeprefix("duration").removeprefix("in")
        durations = DurationColumn(lengths, parse_unit_microseconds(unit))
    if (is_invalid := ~((durations.lengths >= 0) & (durations.lengths < 1e18))).any():
        raise_error(
            int(is_invalid.argmax()),
            "the duration is missing, negative, too large or not a length of time",
        )
    return durations
