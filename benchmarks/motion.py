"""Run time of ``measure_motion`` against ``track``, and its scaling with nodes and snapshots."""

from functools import partial

import hypertraj as ht
from timing import measure_min_time, print_table, report_target

SIZES = [(300, 150), (300, 1200), (1200, 150)]  # (nodes, snapshots); the first is the baseline
MAX_PER_LINK_COST_RATIO = 1.5  # heuristic bound for near-linear scaling from the baseline


def main() -> None:
    nets = {name: ht.datasets.load(name) for name in ("usair-2001", "pgp-debian")}
    for n, steps in SIZES:
        nets[f"moving, {n:,} nodes, {steps:,} snapshots"] = ht.models.moving(
            0.3, n, steps, angle_step=0.02, degree_spread=0.4, temperature=0.4
        )
    track = partial(ht.track, jobs=1, cache=False, progress=False)
    ht.measure_motion(nets["usair-2001"])
    track(nets["usair-2001"][:3])

    rows: list[dict[str, object]] = []
    seconds_per_link = []
    for name, net in nets.items():
        link_count = int(net.sizes().sum())
        motion_seconds = measure_min_time(partial(ht.measure_motion, net), 3)
        track_seconds = measure_min_time(partial(track, net), 1)
        seconds_per_link.append(motion_seconds / link_count)
        rows.append(
            {
                "network": name,
                "links in all snapshots": link_count,
                "measure_motion": motion_seconds,
                "track": track_seconds,
                "target": "no more than track",
                "met": motion_seconds <= track_seconds,
            }
        )
    print_table("The motion test: seconds on one core", rows)
    baseline_cost, *larger_costs = seconds_per_link[-len(SIZES) :]
    cost_ratio = max(larger_costs) / baseline_cost
    report_target("growth in the cost of a link", cost_ratio, cost_ratio <= MAX_PER_LINK_COST_RATIO)


if __name__ == "__main__":
    main()
