import hypertraj as ht

TRACK_OPTIONS = {"cache": False, "progress": False}


def test_refit_kappa_converges_to_track_as_tolerance_decreases(small_network):
    tracks = ht.track(small_network, **TRACK_OPTIONS)
    loose_error, tight_error = (
        abs(ht.controls.refit_kappa(small_network, tracks, tolerance) / tracks.kappa - 1).median()
        for tolerance in (10, 0.001)
    )
    assert tight_error < 0.005 < loose_error
