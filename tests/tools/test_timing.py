from timing import MET_PREFIX, MISSED_PREFIX, print_table


def test_print_table_reports_targets_outside_the_table(capsys):
    rows = [
        {"task": "quick", "seconds": 1, "target": 2, "met": True},
        {"task": "slow", "seconds": 3, "target": 2, "met": False},
        {"task": "free", "seconds": 9, "target": None, "met": None},
    ]
    print_table("Times", rows)
    *_, header, _, _, _, last_row, met_line, missed_line = capsys.readouterr().out.splitlines()
    assert (header, last_row) == ("| task | seconds |", "| free | 9 |")
    assert met_line.startswith(MET_PREFIX) and "quick" in met_line
    assert missed_line.startswith(MISSED_PREFIX) and "slow" in missed_line
