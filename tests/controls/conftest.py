import pytest

import hypertraj as ht


@pytest.fixture(scope="session")
def random_walk_fit():
    net = ht.models.moving(0.5, 120, 200, angle_step=0.2, degree_spread=0)
    return net, ht.track(net, cache=False, progress=False)
