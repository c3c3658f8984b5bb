import re
import shlex

import numpy as np
import pandas as pd
import pytest

import hypertraj as ht
from hypertraj import chapter
from hypertraj._utils.syntax import set_caller_syntax
from hypertraj.report.advice import suggest_remedy
from hypertraj.temporal.cohesion import is_cohesive

pytestmark = pytest.mark.filterwarnings("ignore::hypertraj.ReadingWarning")


def generate_contacts(day_count, daily_rate, frequency="D"):
    rng = np.random.default_rng(day_count + daily_rate)
    days = pd.date_range("2020-01-08", periods=day_count, freq=frequency)
    times = days.repeat(rng.poisson(daily_rate * rng.lognormal(0, 0.3, day_count)))
    source, target = rng.integers(60, size=(2, len(times)))
    return pd.DataFrame({"time": times, "source": source, "target": target})


def generate_dense_votes():
    rng = np.random.default_rng(0)
    source, target = np.triu_indices(30, 1)
    snapshots = [
        pd.DataFrame({"time": step, "source": source, "target": target}).assign(
            agreement=rng.uniform(1, 2, len(source))
        )
        for step in range(32)
    ]
    return pd.concat(snapshots)


def get_advice(net):
    table = pd.DataFrame()
    table.attrs["min_points"] = 30
    return suggest_remedy(net, table)


@pytest.mark.parametrize("frequency", ["D", "B"])
@pytest.mark.parametrize("daily_rate", [8, 13, 22, 28, 45])
@pytest.mark.parametrize("day_count", [100, 400])
def test_following_advice_on_sparsity_leads_to_no_other_period(day_count, daily_rate, frequency):
    contacts = generate_contacts(day_count, daily_rate, frequency)
    advice = get_advice(ht.read_temporal(contacts, every="1D"))
    alternatives = [{"every": every} for every in re.findall(r'every="(\w+)"', advice)]
    alternatives += [{"window": int(window)} for window in re.findall(r"window=(\d+)", advice)]
    alternatives += [{"cumulative": True}] * ("cumulative=True" in advice)
    assert alternatives and "--" not in advice
    for options in alternatives:
        net = ht.read_temporal(contacts, **{"every": "1D"} | options)
        assert is_cohesive(net)
        assert not re.search("every|window|period", get_advice(net))


def test_command_advises_flags_that_work(run, tmp_path):
    generate_contacts(160, 35).to_csv(tmp_path / "a.csv", index=False)
    arguments = [
        "analyze",
        tmp_path / "a.csv",
        "-o",
        tmp_path / "out",
        "--no-steady",
        "--overwrite",
    ]
    _, output = run(*arguments)
    alternatives = re.search(r"they would with (.*)\.", output)[1].split(" or with ")
    assert alternatives == ["--every 4D", "--window 4"]
    for flags in alternatives:
        exit_code, output = run(*arguments, *shlex.split(flags))
        assert exit_code == 0 and "mean H" in output and "hold together" not in output


def test_chapter_advises_parameters():
    net = ht.read_temporal(generate_contacts(160, 35))
    try:
        chapter.check_parameters(
            {"get_ipython": None, "every": "", "reading": {}}, **chapter.READING
        )
        assert get_advice(net).endswith('with every = "4D" or with window = 4.')
    finally:
        set_caller_syntax("python")


@pytest.mark.parametrize("options", [{"backbone_alpha": 0.26}, {"backbone_k": 1}])
def test_advice_names_top_k_if_the_backbone_is_too_sparse(options):
    votes = generate_dense_votes()
    advice = get_advice(ht.read_temporal(votes, weight="agreement", **options))
    assert 'backbone="top-k", backbone_k=6' in advice
    assert ("without backbone_alpha" in advice) == ("backbone_alpha" in options)
    assert not re.search("every|window", advice)
    assert is_cohesive(ht.read_temporal(votes, weight="agreement", backbone_k=6))


@pytest.mark.parametrize("has_reader_caution", [True, False])
def test_dense_unweighted_network_gets_no_verdict_and_one_explanation(has_reader_caution):
    net = ht.read_temporal(generate_dense_votes().sample(frac=0.9, random_state=0))
    if not has_reader_caution:
        net = ht.TemporalNetwork.from_snapshots(net.nodes, list(net.snapshots()))
    analysis = ht.analyze(net)
    for text in (str(analysis), analysis.report()):
        assert text.count("of all pairs are linked") == 1
        assert "cannot tell whether the nodes move" in text
        assert "mean H" not in text and "H of θ" not in text
