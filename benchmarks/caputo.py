"""``solve_caputo`` against pycaputo, fodeint and FDEint, on D^½ y = −y from y(0) = 1 to t = 1.

FDEint needs torch, so it runs in a separate environment: pass that environment's interpreter.
``--patience`` is the timeout in seconds; the time of a solver that exceeds it is a lower bound.
"""

import argparse
import contextlib
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import erfcx

import hypertraj as ht
from timing import measure_min_time, print_table

ALPHA = 0.5
SIZES = [(1, 100), (1, 10_000), (1000, 1000), (1000, 10_000)]  # (equations, steps)
FDEINT_PROGRAM = """
import sys, time, torch
from FDEint import FDEint
equations, steps, timeout, alpha = int(sys.argv[1]), int(sys.argv[2]), *map(float, sys.argv[3:])
torch.set_num_threads(1)
torch.set_grad_enabled(False)
def compute_derivative(t, y):
    if time.perf_counter() - started > timeout:
        print(timeout, "nan")
        sys.exit()
    return -y
for n in (10, steps):
    t, y0 = torch.linspace(0, 1, n + 1, dtype=torch.float64), torch.ones(equations)
    started = time.perf_counter()
    y = FDEint(compute_derivative, t, y0, alpha, h=1 / n, dtype=torch.float64)
print(time.perf_counter() - started, y[0, -1, 0].item())
"""


def solve_with_pycaputo(f, y0, alpha, t, method="predictor-corrector"):
    from pycaputo.controller import make_fixed_controller
    from pycaputo.derivatives import CaputoDerivative
    from pycaputo.fode import caputo
    from pycaputo.stepping import evolve

    h = t[1] - t[0]
    scheme = partial(caputo.PECE, corrector_iterations=1)
    stepper = (caputo.ForwardEuler if method == "predictor" else scheme)(
        ds=(CaputoDerivative(alpha),) * len(y0),
        control=make_fixed_controller(h, tstart=t[0], nsteps=len(t) - 1),
        source=f,
        y0=(y0,),
    )
    return np.array([event.y for event in evolve(stepper, dtinit=h)])


def solve_with_fodeint(f, y0, alpha, t):
    from fodeint import fodeint

    return fodeint(alpha, lambda y, time: f(time, y), y0, t)


def time_solver(solve, equations, steps, timeout):
    """Return the wall time in seconds and y(1), which is NaN if ``timeout`` expired."""
    final_values = [np.nan]

    def run_solver():
        deadline = time.perf_counter() + timeout

        def compute_derivative(_, y):
            if time.perf_counter() > deadline:
                raise TimeoutError
            return -y

        with contextlib.suppress(TimeoutError):
            final_values.append(
                solve(compute_derivative, np.ones(equations), ALPHA, np.linspace(0, 1, steps + 1))[
                    -1, 0
                ]
            )

    return measure_min_time(run_solver, max_seconds=1.0), final_values[-1]


def time_fdeint(python, equations, steps, timeout):
    command = [python, "-c", FDEINT_PROGRAM, *map(str, (equations, steps, timeout, ALPHA))]
    return tuple(map(float, subprocess.check_output(command, text=True).split()))


def benchmark_stiff_equations():
    rows, t = [], np.linspace(0, 2, 201)
    for equations, rate in [(1, 14), (1, 1000), (1, 10**6), (1000, 1000)]:
        solve = partial(
            ht.solve_caputo, lambda _, y, rate=rate: -rate * y, np.ones(equations), ALPHA, t
        )
        error = np.abs(solve()[:, 0] - erfcx(rate * np.sqrt(t))).max()
        seconds = measure_min_time(solve, max_seconds=1.0)
        rows.append({"equations": equations, "λ": rate, "seconds": seconds, "largest error": error})
    print_table("Stiff equations: D^½ y = −λ y, on 200 steps to t = 2", rows)


def main(fdeint_python=None, timeout=8.0):
    time_hypertraj = partial(time_solver, ht.solve_caputo)
    solvers = {
        "hypertraj": time_hypertraj,
        "hypertraj, predictor": partial(time_solver, partial(ht.solve_caputo, method="predictor")),
        "pycaputo": partial(time_solver, solve_with_pycaputo),
        "fodeint (predictor)": partial(time_solver, solve_with_fodeint),
    }
    if fdeint_python and Path(fdeint_python).exists():
        solvers["FDEint"] = partial(time_fdeint, fdeint_python)
    rows = []
    for equations, steps in SIZES:
        results = {name: timer(equations, steps, timeout) for name, timer in solvers.items()}
        for name, (seconds, final_value) in results.items():
            timed_out = bool(np.isnan(final_value))
            row = {"equations": equations, "steps": steps, "solver": name}
            row |= {"seconds": f"over {seconds:.3g}" if timed_out else seconds}
            row |= {"error": abs(final_value - erfcx(1))}
            if not name.startswith("hypertraj"):
                reference_solver = "hypertraj, predictor" if "predictor" in name else "hypertraj"
                ratio = seconds / results[reference_solver][0]
                row["times ours, same method"] = f"over {ratio:.0f}" if timed_out else ratio
                if (equations, steps) == SIZES[-1]:
                    row |= {"target": 10, "met": seconds >= 10 * results["hypertraj"][0]}
            rows.append(row)
    print_table("Fractional solvers", rows)

    rows = []
    for equations, steps in [(1, 10_000), (100, 10_000), (1000, 1000)]:
        short_seconds, long_seconds = (
            time_hypertraj(equations, n, np.inf)[0] for n in (steps, 10 * steps)
        )
        row = {
            "equations": equations,
            "steps": steps,
            "seconds": short_seconds,
            "at ten times the steps": long_seconds,
        }
        rows.append(
            row
            | {
                "ratio": long_seconds / short_seconds,
                "target": 15,
                "met": long_seconds <= 15 * short_seconds,
            }
        )
    print_table("The cost of ten times the steps", rows)
    benchmark_stiff_equations()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fdeint_python", nargs="?", help="a Python that has FDEint")
    parser.add_argument("--patience", dest="timeout", type=float, default=8.0)
    main(**vars(parser.parse_args()))
