import json

import pandas as pd
import pytest

import hypertraj as ht


def test_arxiv_links_coauthors_at_first_submission(tmp_path):
    def make_record(categories, day, *authors):
        versions = [
            {"created": f"Mon, {day} Apr 2007 19:18:42 GMT"},
            {"created": "Tue, 1 Jan 2008 00:00:00 GMT"},
        ]
        record = {"categories": categories, "versions": versions, "update_date": "2020-01-01"}
        return json.dumps(
            record | {"abstract": "q-fin", "authors_parsed": [[name, "A.", ""] for name in authors]}
        )

    papers = [
        make_record("math.PR q-fin.ST", 2, "Ito", "Lévy", "Wiener"),
        make_record("hep-ph", 3, "X", "Y"),
        make_record("q-fin.PM", 4, "Ito", "Kelly"),
        make_record("q-fin.PM", 4, "Solo"),
    ]
    path = tmp_path / "arxiv-metadata.json"
    path.write_text("\n".join(papers))
    net = ht.read_temporal(path, category="q-fin", every="1D", cumulative=True)
    assert list(net.sizes()) == [3, 3, 4] and net.times[0] == pd.Timestamp("2007-04-02")
    assert list(net.nodes) == ["Ito, A.", "Kelly, A.", "Lévy, A.", "Wiener, A."]
    assert list(ht.read_temporal(path, category="q-fin.PM").sizes()) == [1]
    with pytest.raises(ValueError, match="needs a category"):
        ht.read_temporal(path)
    path.write_text("\n".join([*papers, papers[1][:30]]))
    with pytest.raises(ValueError, match="line 5: not an arXiv record"):
        ht.read_temporal(path, category="q-fin")
