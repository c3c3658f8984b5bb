import json

import nbformat

from chapters import ROOT, chapter_names, compute_fingerprint


def test_every_notebook_is_a_chapter_with_documented_parameters():
    assert sorted(chapter_names()) == sorted(path.stem for path in ROOT.glob("notebooks/*.ipynb"))
    for name in chapter_names():
        cells = [
            cell
            for cell in nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells
            if cell.cell_type == "code"
        ]
        assert cells[0].metadata.tags == ["parameters"] and "check_parameters(" in cells[1].source
        assert cells[0].source.count("# ") >= cells[0].source.count("\n") + 1, name


def test_fingerprint_changes_only_with_the_notebook_or_an_imported_module(tmp_path):
    notebook, imported_module, unused_module = (
        tmp_path / name for name in ("chapter.ipynb", "used.py", "other.py")
    )
    fingerprints = []
    for changed_file in (notebook, unused_module, imported_module, notebook):
        changed_file.write_text(json.dumps(len(fingerprints)))
        fingerprints.append(compute_fingerprint(notebook, [str(imported_module)]))
    assert fingerprints[0] == fingerprints[1] and len(set(fingerprints)) == 3
