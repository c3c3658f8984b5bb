import errno
from pathlib import Path

import pandas as pd
import pytest

DAYS = pd.date_range("2024-01-01", periods=60).astype(str)


@pytest.mark.parametrize("command", ["analyze", "forecast"])
def test_command_applies_reading_options_and_describes_network(run, tmp_path, command):
    rows = [
        (day, a, (a + step) % 12, step - 1) for day in DAYS for a in range(12) for step in (1, 2, 3)
    ]
    source = tmp_path / "links.csv"
    table = pd.DataFrame([*rows, ("1970-01-01", 0, 1, 1)], columns=["day", "from", "to", "Zahl"])
    table.to_csv(source, index=False)
    command_options = {"analyze": ["-o", tmp_path / "out"], "forecast": ["--horizon", 1]}[command]
    arguments = [command, source, *command_options, "-j", 1, "--every", "1W", "--weight", "Zahl"]

    exit_code, text = run(*arguments)
    assert exit_code == 1
    assert "line 2162" in text and "--outliers" in text

    exit_code, text = run(*arguments, "--outliers", "drop")
    assert exit_code == 0
    assert "12 nodes in 8 snapshots of 7 days each, from 2024-01-01 to 2024-02-19" in text
    assert "(columns used: time=day, source=from, target=to, weight=Zahl)" in text
    for caution in ("from 2024-02-26, is not over", "720 rows of weight 0", "1 row far outside"):
        assert text.count(caution) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ["analyze", "-o", "locked/out"],
        ["analyze", "-o", "locked"],
        ["analyze", "-o", "file/out"],
        ["analyze", "-o", "out", "--export", "locked/tracks.csv"],
        ["forecast", "--horizon", 1, "-o", "locked/links.csv"],
        ["embed", "-o", "locked/graph"],
    ],
)
def test_command_rejects_unwritable_output_before_reading(run, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "locked").mkdir()
    (tmp_path / "file").touch()
    make_directory = Path.mkdir

    def deny_locked_directory(path, *arguments, **options):  # chmod would not restrict root
        if "locked" in path.parts:
            raise PermissionError(errno.EACCES, "Permission denied")
        make_directory(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", deny_locked_directory)
    exit_code, output = run(*arguments, "absent.csv")
    assert exit_code == 1 and output.count("\n") == 1
    assert output.startswith("error: cannot write to the directory")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "locked"]
