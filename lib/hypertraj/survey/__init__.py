"""The same measurements on the book's five networks, from stored tables or computed on demand."""

from hypertraj.survey.network import Survey, survey
from hypertraj.survey.published import FIVE, P1
from hypertraj.survey.subject import Subject

__all__ = ["FIVE", "P1", "Subject", "Survey", "survey"]
