"""Helpers for the book's chapters: parameter checks, captioned figures, text and verdicts."""

from hypertraj._utils.files import check_writable
from hypertraj.chapter.claims import (
    NOT_REPRODUCED,
    NOT_TESTABLE,
    PARTLY,
    REPRODUCED,
    Claim,
    Shown,
    judge,
    verdicts,
)
from hypertraj.chapter.data import READING, Data, choose_data, choose_several
from hypertraj.chapter.display import mean_and_error, say, show, table
from hypertraj.chapter.parameters import NAME, SEED, Between, check_parameters, choose_node

__all__ = [
    "NAME",
    "NOT_REPRODUCED",
    "NOT_TESTABLE",
    "PARTLY",
    "READING",
    "REPRODUCED",
    "SEED",
    "Between",
    "Claim",
    "Data",
    "Shown",
    "check_parameters",
    "check_writable",
    "choose_data",
    "choose_node",
    "choose_several",
    "judge",
    "mean_and_error",
    "say",
    "show",
    "table",
    "verdicts",
]
