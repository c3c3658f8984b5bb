import pytest

import hypertraj as ht

EVENTS = [("a", "b", 0, 1), ("b", "c", 0, 1), ("c", "d", 0, 2), ("a", "b", 1, 3), ("a", "d", 0, 4)]


def format_log(heading, symbols, events=EVENTS):
    rows = "".join(f"{u},{v},{symbols[kind]},2024-01-0{day}\n" for u, v, kind, day in events)
    return f"source,target,{heading},time\n{rows}" if heading else rows


@pytest.mark.parametrize("heading", ["op", "event", "type", None])
@pytest.mark.parametrize(
    "symbols", [("+", "-"), ("+1", "-1"), ("1", "-1"), ("add", "remove"), ("Insert", "DELETE")]
)
def test_link_lasts_until_its_removal(read_content, heading, symbols, tmp_path):
    assert list(read_content(format_log(heading, symbols)).sizes()) == [2, 3, 2, 3]
    with pytest.raises(ValueError, match="event log.*read_temporal"):
        ht.embed(tmp_path / "links.csv")


@pytest.mark.parametrize("heading", ["op", "type", None])
def test_event_log_may_list_latest_row_first(read_content, heading):
    assert list(read_content(format_log(heading, "+-", EVENTS[::-1])).sizes()) == [2, 3, 2, 3]


def test_weight_option_marks_change_heading_as_signs(read_content):
    net = read_content(format_log("action", ("1", "-1")), weight="action")
    assert list(net.sizes()) == [2, 1, 1, 1] and net.get_weights(2).tolist() == [-1]


def test_removal_may_list_endpoints_in_reverse(read_content):
    events = [*EVENTS[:3], ("b", "a", 1, 3), ("x", "y", 1, 3), EVENTS[4]]
    net = read_content(format_log("op", "+-", events))
    assert list(net.sizes()) == [2, 3, 2, 3]
    assert "1 removal without an earlier addition" in net.cautions[-1]


@pytest.mark.parametrize(
    ("heading", "target"),
    [("sign", "b"), ("rating", "b"), ("vote", "b"), ("weight", "b"), ("x", "c"), (None, "c")],
)
def test_signed_network_is_not_an_event_log(read_content, heading, target):
    events = [*EVENTS[:3], ("a", target, 1, 3), EVENTS[4]]
    assert list(read_content(format_log(heading, ("1", "-1"), events)).sizes()) == [2, 1, 1, 1]


def test_column_of_one_event_type_is_not_an_event_log(read_content):
    assert list(read_content(format_log("action", ("follow", "follow"))).sizes()) == [2, 1, 1, 1]


def test_event_log_keeps_the_weight_of_each_addition(read_content):
    net = read_content(
        "time,from,to,op,weight\n1,b,c,+,7\n1,a,b,+,5\n2,a,b,-,\n3,a,b,+,2\n3,b,c,-,0\n"
    )
    assert [net.get_weights(index).tolist() for index in range(3)] == [[5, 7], [7], [2]]


def test_event_log_rejects_unknown_change(read_content):
    with pytest.raises(ValueError, match="line 7: the change must be .* got 'update'"):
        read_content(format_log("op", ("add", "remove")) + "a,d,update,2024-01-05\n")


def test_embed_rejects_dynamic_konect_file(tmp_path):
    (tmp_path / "out.net").write_text("% sym dynamic\n1 2 +1 5\n1 2 -1 6\n")
    with pytest.raises(ValueError, match="event log"):
        ht.embed(tmp_path / "out.net")
