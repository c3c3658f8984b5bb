"""Text, figures and tables that render the same in JupyterLab and in the book.

All text is HTML-escaped, so it may contain node names.
"""

import os
import re
from dataclasses import dataclass, field
from html import escape
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.typing import ArrayLike

from hypertraj.chapter.papers import parse_citation
from hypertraj.plot.mobile_layout import apply_mobile_layout
from hypertraj.plot.style import get_root_figure, render_data_url

SITE_BUILD_ENV_VAR = "HYPERTRAJ_SITE"  # the book's build sets this variable
# Display heuristics that trade sharpness for page size. The phone image, 3.9 inches wide, has about
# two pixels per CSS pixel on a 390 px screen.
_DESKTOP_DPI = 130
_PHONE_DPI = 190
_NAME_PATTERN = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")


@dataclass(frozen=True)
class Html:
    """A notebook output: HTML markup, with a plain-text fallback."""

    markup: str
    text: str
    metadata: dict[str, Any] = field(default_factory=dict)

    def _repr_html_(self) -> tuple[str, dict[str, Any]]:
        # These classes keep MathJax from reading a dollar sign in a name as mathematics.
        markup = f'<div class="tex2jax_ignore mathjax_ignore">{self.markup}</div>'
        return markup, self.metadata

    def __repr__(self) -> str:
        return self.text


def say(*paragraphs: str) -> Html:
    """Display sentences that hold computed numbers."""
    # A digest or a path may be wider than a phone's screen.
    markup = "".join(
        f'<p style="overflow-wrap: anywhere">{escape(text)}</p>' for text in paragraphs
    )
    return Html(markup, "\n".join(paragraphs))


def _wrap_with_caption(
    kind: str, content: str, caption: str, text: str, name: str, covers: str
) -> Html:
    """Caption a figure or table, and record ``name`` and ``covers`` in the output metadata."""
    if name and not _NAME_PATTERN.fullmatch(name):
        raise ValueError(
            f'name must be lower-case words joined by hyphens, like "hurst-map", got {name!r}'
        )
    if covers and not name:
        raise ValueError(f"name is required as a link anchor when covers is set, got {covers=}")
    anchor = f' id="{name}"' if name else ""
    markup = f"<figure{anchor}>{content}<figcaption>{escape(caption)}</figcaption></figure>"
    return Html(markup, text, {"kind": kind, "name": name, "covers": parse_citation(covers)})


def _render_image_attributes(fig: Figure, url_attribute: str, dpi: int) -> str:
    """Render ``fig`` as HTML image attributes. Its size prevents layout shift during loading."""
    url = render_data_url(fig, dpi=dpi)
    width, height = fig.get_size_inches() * dpi
    texts = [text for text in fig.findobj(Text) if text.get_visible() and text.get_text()]
    min_font_size = min((text.get_fontproperties().get_size() for text in texts), default=10)
    # The smallest font size as a fraction of the width, read by tools/reading_faults.js.
    font_fraction = min_font_size / 72 / fig.get_figwidth()
    size_attributes = (
        f'width="{width:.0f}" height="{height:.0f}" data-smallest-type="{font_fraction:.4f}"'
    )
    return f'{url_attribute}="{url}" {size_attributes}'


def show(
    drawing: Figure | Axes,
    caption: str,
    *,
    alt: str,
    name: str = "",
    covers: str = "",
    phone_columns: int = 1,
) -> Html:
    """Display a figure, or the figure of an axes, with a caption and alt text.

    ``name`` is the anchor for claims and links. ``covers`` cites the parts of the papers that it
    redraws. For the site it is drawn a second time, for phones, with ``phone_columns`` panels per
    row.
    """
    fig = get_root_figure(drawing)
    desktop_attributes = _render_image_attributes(fig, "src", _DESKTOP_DPI)
    images = (
        f'<img {desktop_attributes} alt="{escape(alt)}" loading="lazy" '
        'style="max-width:100%;height:auto">'
    )
    if os.environ.get(SITE_BUILD_ENV_VAR):
        apply_mobile_layout(fig, phone_columns)
        phone_attributes = _render_image_attributes(fig, "srcset", _PHONE_DPI)
        images = (
            f'<picture><source media="(max-width: 600px)" {phone_attributes}>{images}</picture>'
        )
    return _wrap_with_caption("figure", images, caption, caption, name, covers)


def _format_number(number: float, digits: int) -> str:
    """Format ``number`` to ``digits`` decimals, with a Unicode minus sign and no negative zero."""
    return f"{number:z.{digits}f}".replace("-", "−")


def table(
    frame: pd.DataFrame,
    digits: int = 3,
    *,
    caption: str = "",
    name: str = "",
    covers: str = "",
    index: bool = True,
) -> Html:
    """Display a DataFrame in full, rounded to ``digits`` decimals, with a caption.

    ``name`` and ``covers`` are as for :func:`show`.
    """
    if index and frame.index.name and frame.columns.names == [None]:
        # pandas puts the index name in an extra header row, but the columns name in the corner.
        frame = frame.rename_axis(index=None, columns=frame.index.name)
    options = {"float_format": lambda x: _format_number(x, digits), "na_rep": "–", "index": index}
    # The non-breaking space makes a cell wrap before the ± sign.
    table_html = frame.to_html(border=0, **options).replace(" ± ", " ±&nbsp;")
    markup = f'<div style="overflow-x:auto">{table_html}</div>'
    return _wrap_with_caption(
        "table", markup, caption, f"{frame.to_string(**options)}\n{caption}", name, covers
    )


def mean_and_error(values: ArrayLike, digits: int = 3) -> str:
    """Format the mean of the non-NaN ``values`` with its standard error."""
    valid_values = pd.Series(values).dropna()
    return f"{_format_number(valid_values.mean(), digits)} ± {_format_number(valid_values.sem(), digits)}"
