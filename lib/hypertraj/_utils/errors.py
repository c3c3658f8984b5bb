"""Exceptions that callers can tell apart from programming errors."""


class InsufficientDataError(ValueError):
    """The arguments are valid, but the data is too short or too sparse for this computation.

    :func:`analyze` reports it in the findings, and computes the other parts.

    Examples
    --------
    >>> try:
    ...     ht.change_points(ht.datasets.load("usair-2001")[:3])
    ... except ht.InsufficientDataError:
    ...     print("too few snapshots")
    too few snapshots
    """


class SizeLimitError(ValueError):
    """The input exceeds a documented size limit.

    If that concerns only one part of :func:`analyze`, it says so and computes the others.

    Examples
    --------
    >>> ratings = [(user, "item", user % 2) for user in range(30_000)]
    >>> try:
    ...     ht.read_temporal(ratings, project="source")
    ... except ht.SizeLimitError:
    ...     print("too many pairs")
    too many pairs
    """
