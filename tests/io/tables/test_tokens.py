from hypertraj.io import storage
from hypertraj.io.tables.layout import detect_layout
from hypertraj.io.tables.tokens import TokenizedLines


def test_tokenized_lines_keep_line_numbers_across_blocks(monkeypatch, tmp_path):
    monkeypatch.setattr(storage, "_BLOCK_BYTES", 3)
    (tmp_path / "g.edge").write_bytes("a b\r\n\r\n c\u00a0d\te \n\nf".encode())
    layout = detect_layout(storage.File.from_path(tmp_path / "g.edge"), "graph")
    lines = TokenizedLines.from_layout(layout)
    assert [lines.get_tokens(row) for row in range(3)] == [["a", "b"], ["c\u00a0d", "e"], ["f"]]
    assert lines.line_numbers.tolist() == [1, 3, 5]
    assert [lines.vocabulary[token_id] for token_id in lines.get_column(1)] == ["b", "e", ""]
