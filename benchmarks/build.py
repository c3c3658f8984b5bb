"""A cold ``make book`` and ``make test`` in a fresh clone, set-up and compilation included."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from timing import AVX2_ENVIRONMENT, IS_X86, measure_min_time, print_table


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        clone = Path(directory, "hypertraj")
        subprocess.run(["git", "clone", "--quiet", Path(__file__).parents[1], clone], check=True)
        environment = os.environ | {"HYPERTRAJ_CACHE": directory, "HYPERTRAJ_DATA": ""}
        if IS_X86:
            environment |= AVX2_ENVIRONMENT

        def time_make_target(label: str, target: str, max_seconds: int | None) -> dict[str, object]:
            command = ["make", "-C", clone, target]
            seconds = measure_min_time(
                lambda: subprocess.run(command, check=True, env=environment, stdout=2), 1
            )
            return {
                "step": label,
                "seconds": seconds,
                "target": max_seconds,
                "met": max_seconds and seconds < max_seconds,
            }

        steps = [time_make_target("make book, cold", "book", 600)]
        run_records = {
            path.stem: json.loads(path.read_text())
            for path in sorted(clone.glob("_build/runs/*.json"))
        }
        steps.append(time_make_target("make book, nothing changed", "book", None))
        for kernel_cache_file in clone.glob("lib/**/*.nb[ic]"):
            kernel_cache_file.unlink()
        steps.append(time_make_target("make test, compiling every kernel", "test", 180))
    print_table("The book and the tests", steps)
    rows = [
        {"chapter": name, "seconds": record["seconds"], "met": record["seconds"] < 120}
        for name, record in run_records.items()
    ]
    print_table("Chapters in that cold build", rows)


if __name__ == "__main__":
    main()
