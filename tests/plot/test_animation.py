import numpy as np
import pytest
import xarray as xr
from PIL import Image

import hypertraj as ht


@pytest.fixture
def tracks():
    """One node crosses θ = 0, one is stationary, and one is absent from the first snapshot."""
    theta = np.array([[-0.5 % (2 * np.pi), 2, np.nan], [0.5, 2, 4]])
    kappa = np.array([[2.0, 1, np.nan], [2, 1, 3]])
    variables = {"kappa": kappa, "theta": theta, "r": 8 - 2 * np.log(kappa)}
    return xr.Dataset(
        {name: (("time", "node"), values) for name, values in variables.items()},
        {"time": [0, 1], "node": ["crossing", "still", "late"]},
    )


def test_animate_interpolates_along_shorter_arc_and_hides_absent_nodes(tracks, tmp_path):
    animation = ht.plot.animate(tracks, tmp_path / "a.gif", labels=["late"])
    with Image.open(tmp_path / "a.gif") as image:
        assert image.n_frames == 5
    (scatter,) = animation._fig.axes[0].collections
    angles = []
    for frame in animation.new_frame_seq():
        animation._func(frame)
        angles.append(np.angle(scatter.get_offsets() @ [1, 1j]))
    crossing_angles, stationary_angles, late_angles = np.transpose(angles)
    np.testing.assert_allclose(crossing_angles, [-0.5, -0.25, 0, 0.25, 0.5], atol=1e-12)
    np.testing.assert_allclose(stationary_angles, 2)
    assert np.isnan(late_angles).tolist() == [True, True, True, False, False]


def test_animate_rejects_existing_file_and_unsupported_suffix(tracks, tmp_path):
    (tmp_path / "a.gif").write_text("existing content")
    with pytest.raises(FileExistsError):
        ht.plot.animate(tracks, tmp_path / "a.gif")
    with pytest.raises(ValueError, match=".gif or .mp4"):
        ht.plot.animate(tracks, tmp_path / "a.png")
