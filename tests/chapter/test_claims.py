import numpy as np
import pytest

from hypertraj import chapter
from hypertraj.chapter import Claim, Shown, judge


@pytest.mark.parametrize(
    ("conditions", "verdict"),
    [
        ([True, np.True_], "reproduced"),
        ([True, False], "partly"),
        ([False, np.False_], "not reproduced"),
        ([], "not testable"),
        ([True, np.nan], "not testable"),
        ([False, Shown(np.nan) < 0.4], "not testable"),
        ([np.float64(0.1) < Shown(np.nan) < 0.4], "not testable"),
    ],
)
def test_judge_maps_conditions_to_verdict(conditions, verdict):
    assert judge(*conditions) == verdict


def test_say_and_verdicts_escape_html():
    for output in (chapter.say("<b>"), chapter.verdicts(Claim("P1", "<b>", "", "", "partly"))):
        markup = output._repr_html_()[0]
        assert "&lt;b&gt;" in markup and "<b>" not in markup


def record_claims(*claims, **options):
    return chapter.verdicts(*claims, **options).metadata["claims"]


@pytest.mark.parametrize(
    ("value", "style", "text", "number"),
    [
        (0.7996, ".0%", "80%", 0.8),
        (0.0749, ".1%", "7.5%", 0.075),
        (-0.0004, ".2f", "0.00", 0),
        (-0.021, "+.2f", "−0.02", -0.02),
        (1234.4, ",.0f", "1,234", 1234),
        (1.26e-5, ".1e", "1.3e−05", 1.3e-5),
    ],
)
def test_shown_compares_at_displayed_precision(value, style, text, number):
    shown = Shown(value, style)
    assert f"{shown}" == text
    assert number <= shown <= number and not shown < number and not shown > number


def test_verdicts_marks_claim_with_nan_as_not_testable():
    (row,) = record_claims(
        Claim("P1 Fig. 3", "H is low", "0.01", f"{np.nan:.2f}", judge(np.nan < 0.4))
    )
    assert row["verdict"] == "not testable"


def test_verdicts_omits_paper_value_when_not_papers_case():
    claim = Claim("P1 Fig. 1", "H is low", "0.0004", "0.02", "reproduced")
    markup = chapter.verdicts(claim, papers_case=False).markup
    assert "0.0004" not in markup and ">reproduced<" not in markup and "holds here" in markup
    assert "0.0004" in chapter.verdicts(claim).markup


def test_verdicts_uses_non_paper_label_for_other_sources():
    (row,) = record_claims(
        Claim("Our question", "Hubs move less", "", "they do not", "not reproduced")
    )
    assert row["wording"] == "does not hold here"


def test_verdicts_records_link_and_figures():
    figures = {"H": Shown(0.314), "gap": Shown(np.nan)}
    (row,) = record_claims(
        Claim("P1 Fig. 3", "c", "p", "o", "partly", at="exponents", figures=figures)
    )
    assert row["link"] == "#exponents"
    assert row["figures"]["H"] == {"value": 0.314, "tolerance": 0}
    assert row["figures"]["gap"]["value"] is None
