import pandas as pd
import pytest

import hypertraj as ht


def test_forecast_prints_links_and_escapes_names_in_csv(run, small_network, tmp_path):
    rows = [(t, f"={a}", f"={b}") for t, graph in enumerate(small_network) for a, b in graph.edges]
    source, output = tmp_path / "links.csv", tmp_path / "out.csv"
    pd.DataFrame(rows, columns=["time", "source", "target"]).to_csv(source, index=False)
    arguments = "forecast", source, "--horizon", 2, "--top", 3, "-j", 1, "-o", output
    exit_code, text = run(*arguments, "--backtest")
    actual, expected = (
        pd.read_csv(output),
        ht.forecast_links(ht.read_temporal(source), 2).vanishing(3),
    )
    assert exit_code == 0 and "resource allocation" in text
    assert f"{expected.source[0]} - {expected.target[0]}" in text
    assert actual.query("change == 'vanish'").source.tolist() == ("'" + expected.source).tolist()
    assert "--overwrite" in run(*arguments)[1]
    assert run("forecast", source, "--horizon", 12)[0] == 1


def write_links(path, times, links):
    rows = [(time, f"n{a}", f"n{b}") for time in times for a, b in links]
    pd.DataFrame(rows, columns=["time", "source", "target"]).to_csv(path, index=False)
    return path


def test_forecast_prints_date_and_expects_no_links_on_weekend(run, tmp_path):
    ring = [(i, (i + 1) % 12) for i in range(12)]
    source = write_links(tmp_path / "a.csv", pd.bdate_range("2024-01-01", "2024-02-02"), ring)
    exit_code, text = run("forecast", source, "--horizon", 1, "--no-geometry")
    assert exit_code == 0
    assert "for Saturday 2024-02-03, 1 snapshot after Friday 2024-02-02" in text
    assert "Expect no links" in text and "appear:\n  none" in text
    _, text = run("forecast", source, "--horizon", 3, "--no-geometry")
    assert "for Monday 2024-02-05" in text and "Expect no links" not in text


def test_forecast_rejects_too_many_nodes_before_embedding(
    run, small_network, tmp_path, monkeypatch
):
    monkeypatch.setattr("hypertraj.links.task.MAX_NODES", 20)
    monkeypatch.setattr(
        "hypertraj.cli.options.NetworkOptions.track_network", lambda *_: pytest.fail("embedded")
    )
    source = write_links(tmp_path / "a.csv", range(6), small_network.links(0))
    exit_code, text = run("forecast", source, "--horizon", 1)
    assert exit_code == 1 and "up to 20 recently active nodes" in text
