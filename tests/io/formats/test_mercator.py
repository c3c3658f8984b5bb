import pytest

from hypertraj.io.formats.mercator import read_inf_coord
from hypertraj.io.names import NameRegistry
from hypertraj.io.storage import File


def test_read_inf_coord_rejects_corrupt_files(small_network, tmp_path, write_snapshots):
    path = next(write_snapshots(tmp_path, small_network, [1], coordinates=True).iterdir())
    lines = path.read_text().splitlines()
    for corrupt_lines, message in [
        (lines[:-2], "match 'nb. vertices' in its header"),
        ([*lines, " x 1 2"], f"line {len(lines) + 1}"),
        (lines[15:], "no beta"),
    ]:
        path.write_text("\n".join(corrupt_lines))
        with pytest.raises(ValueError, match=message):
            read_inf_coord(File.from_path(path), NameRegistry())
