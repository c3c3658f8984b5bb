"""The ``hypertraj`` command. Commands import their dependencies lazily, to keep --help fast."""

import atexit
import gc
import io
import os
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from hypertraj import __version__
from hypertraj._utils.syntax import set_caller_syntax
from hypertraj.cli.analyze import run_analyze
from hypertraj.cli.cache import run_cache
from hypertraj.cli.embed import run_embed
from hypertraj.cli.forecast import run_forecast
from hypertraj.cli.interrupts import exit_on_interrupt
from hypertraj.cli.options import add_network_options

app = typer.Typer(
    help="Trajectories of temporal networks in the hyperbolic disc, and their memory.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("embed")(run_embed)
app.command("analyze")(add_network_options(run_analyze))
app.command("forecast")(add_network_options(run_forecast))
app.command("cache")(run_cache)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"hypertraj {__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None: ...


def _print_warning(message: Warning | str, *_: object, **__: object) -> None:
    typer.echo(f"warning: {message}", err=True)


def _exit_with_error(reason: object) -> NoReturn:
    typer.echo(f"error: {reason}", err=True)
    sys.exit(1)


def main() -> None:
    # Escape what the output encoding lacks, as stderr does: cp1252 has no κ.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = _print_warning
    # dask would log the tracebacks of a lost connection, which we report in one line.
    os.environ.setdefault(
        "DASK_LOGGING", '{"distributed": "critical", "distributed.client": "critical"}'
    )
    # Arrow's allocator would reserve 1 GB at once, which counts against a limit such as ulimit -d.
    # 32 MiB is a heuristic, which no benchmark tunes: it reserves less memory, in more steps.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "32MiB")
    # Garbage collection during imports and at exit is a quarter of a short command's run time. The
    # threshold is a heuristic that trades memory for time; benchmarks/embedder.py times the command.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    set_caller_syntax("command")
    try:
        with exit_on_interrupt():
            app()
    except MemoryError:
        _exit_with_error("out of memory; try a longer period, fewer snapshots or a minimum degree")
    except (ValueError, OSError, ImportError) as error:
        _exit_with_error(error)
    finally:
        set_caller_syntax("python")
