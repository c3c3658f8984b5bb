import gzip

import pytest

import hypertraj as ht


def test_caida_reads_only_direct_links_between_single_systems(tmp_path, get_dated_links):
    template = "# AS links\nT\t1318809600\t1318895999\nM\t10.0.0.1\t7\t0\nD\t{}\t0\nD\t20_32\t1\t0\nD\t{{32,54}}\t1\t0\nI\t1\t9\t2\t0\n"
    for day, link in [("20111017", "1\t2"), ("20111019", "2\t3"), ("20111025", "3\t4")]:
        (tmp_path / f"cycle-aslinks.l8.{day}.txt.gz").write_bytes(
            gzip.compress(template.format(link).encode())
        )
    net = ht.read_temporal(tmp_path, every="1W")
    assert get_dated_links(net) == {
        ("2011-10-17", "1", "2"),
        ("2011-10-17", "2", "3"),
        ("2011-10-24", "3", "4"),
    }
    assert net.attrs["not_read"] == "6 links of an AS set or a multi-origin AS; 3 indirect links"
    (tmp_path / "later.20111101.txt").write_text(template.format("1\t2") + "D\t5\n")
    with pytest.raises(ValueError, match="line 8: not a line of CAIDA's"):
        ht.read_temporal(tmp_path)


def test_caida_normalizes_dotted_as_numbers(tmp_path):
    for day, as_number in [("20130102", "2.102"), ("20130103", "{2.102}"), ("20130104", "131174")]:
        (tmp_path / f"aslinks.{day}.txt").write_text(f"D\t7\t{as_number}\t0\nD\t7\t1.5_9\t0\n")
    net = ht.read_temporal(tmp_path)
    assert list(net.nodes) == ["7", "131174"]
    assert list(net.sizes()) == [1, 1, 1]
