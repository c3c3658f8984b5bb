"""``hypertraj forecast``: the links likeliest to appear and to vanish."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hypertraj._utils.files import check_output_file, write_csv
from hypertraj.cli.options import NetworkOptions

if TYPE_CHECKING:
    import pandas as pd

    from hypertraj.links.forecast import LinkForecast


def _replace_unprintable(name: object) -> str:
    return "".join(character if character.isprintable() else " " for character in str(name))


def _format_time(time: object) -> str:
    if not isinstance(time, datetime):
        return _replace_unprintable(time)
    is_midnight = time.time() == datetime.min.time()
    return f"{time:%A} {time.date() if is_midnight else time}"


def _print_heading(forecast: LinkForecast, last_time: object) -> None:
    unit = "snapshot" if forecast.horizon == 1 else "snapshots"
    typer.echo(
        f"Forecast for {_format_time(forecast.time)}, {forecast.horizon} {unit} after "
        f"{_format_time(last_time)}; {len(forecast.nodes):,} nodes"
    )
    if forecast.closed:
        typer.echo(
            "Expect no links: the network is regularly empty at this point of its cycle of "
            f"{forecast.cycle} snapshots."
        )


def _print_links(change: str, links: pd.DataFrame) -> None:
    typer.echo(f"\nLikeliest to {change}:")
    if links.empty:
        typer.echo("  none")
    for source, target, probability in links.itertuples(index=False):
        typer.echo(
            f"  {probability:8.3%}  {_replace_unprintable(source)} - {_replace_unprintable(target)}"
        )


def _print_scores(ranking: pd.DataFrame) -> None:
    means = ranking.groupby(["task", "method"])[["auc", "average_precision"]].mean().dropna()
    typer.echo("\nPast forecasts, scored on all pairs:")
    if means.empty:
        typer.echo("  no link changed")
    else:
        typer.echo(means.to_string(float_format="{:.4f}".format))


def run_forecast(
    options: NetworkOptions,
    horizon: Annotated[int, typer.Option(min=1, help="How many snapshots past the last.")],
    top: Annotated[int, typer.Option(min=1, help="How many links to list of each kind.")] = 10,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write the lists to this CSV file.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that file.")] = False,
    geometry: Annotated[bool, typer.Option(help="Embed the snapshots, and use the result.")] = True,
    backtest: Annotated[
        bool, typer.Option("--backtest", help="Also score past forecasts, beside simple rules.")
    ] = False,
) -> None:
    """List the links likeliest to appear, to appear for the first time, and to vanish."""
    import pandas as pd

    from hypertraj.links.backtest import build_backtest_tasks, score_forecasts
    from hypertraj.links.forecast import LinkForecast
    from hypertraj.links.geometry import Geometry
    from hypertraj.links.task import build_forecast_task

    if backtest and not geometry:
        raise ValueError(
            "--backtest cannot be combined with --no-geometry, because it scores forecasts "
            "both with and without geometry"
        )
    if output:
        check_output_file(output, overwrite=overwrite)
    net = options.read_network()
    # Validate the tasks first, because embedding is the slow step.
    forecast_task = build_forecast_task(net, horizon)
    backtest_tasks = build_backtest_tasks(net, horizon) if backtest else []
    network_geometry = Geometry(net, options.track_network(net)) if geometry else None
    forecast = LinkForecast(forecast_task, network_geometry, options.seed)
    columns = ["source", "target", "probability"]
    links_by_change = {
        "appear": forecast.appearing(top)[columns],
        "appear for the first time": forecast.appearing(top, never_seen=True)[columns],
        "vanish": forecast.vanishing(top),
    }
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        write_csv(pd.concat(links_by_change, names=["change"]).reset_index("change"), output)
    if options.quiet:
        return
    _print_heading(forecast, net.times[-1])
    for change, links in links_by_change.items():
        _print_links(change, links)
    if backtest_tasks and network_geometry:
        _print_scores(score_forecasts(backtest_tasks, network_geometry, options.seed).ranking)
