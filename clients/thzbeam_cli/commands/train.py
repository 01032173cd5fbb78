"""`thzbeam train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from thzbeam_cli import options

_COLUMNS = {
    "mean_probes": ("Probes", ".1f"),
    "within_1db": ("Within 1 dB", ".1%"),
    "gain_ratio": ("Gain / exhaustive", ".3f"),
    "confident_share": ("Confident", ".0%"),
    "confident_within_1db": ("Right when confident", ".1%"),
}


def train(
    settings_file: Annotated[Path, typer.Argument(metavar="PROFILE.toml", dir_okay=False)],
    out: Annotated[Path, typer.Option(metavar="DIR/NAME", help="The profile's new folder.")],
    checkpoints: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Keep a network's samples and checkpoints here. By default they lie beside "
            "--out until the profile is written, and an interrupted run resumes from them.",
        ),
    ] = None,
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Build a profile for your own array, and report on held-out links."""
    import shutil

    from thzbeam.building.profile import build_profile
    from thzbeam.parallel import open_workers
    from thzbeam.profiles.store import check_writable, read_settings, save_profile
    from thzbeam_cli.terminal import print_json, print_table, track

    settings = read_settings(settings_file)
    out = out.resolve()
    check_writable(out, overwrite=overwrite)
    work = checkpoints or out.with_name(f".{out.name}.checkpoints")
    with open_workers(scheduler) as workers:
        profile = build_profile(out.name, settings, workers, track, work)
    save_profile(profile, out, overwrite=overwrite)
    if checkpoints is None and work.exists():
        shutil.rmtree(work)
    if as_json:
        print_json({"profile": out.name, "model_version": profile.model_version, **profile.quality})
        return
    report = profile.quality["report"]
    for condition in dict.fromkeys(row["condition"] for row in report):
        rows = [row for row in report if row["condition"] == condition]
        title = f"{condition}: {rows[0]['num_links']} held-out links"
        print_table(title, ["Scheme", *(name for name, _ in _COLUMNS.values())], map(_cells, rows))
    print(f"Wrote {out}. Serve it with: thzbeam serve --profiles {out.parent}")


def _cells(row: dict[str, Any]) -> list[str]:
    values = (format(row[key], spec) if key in row else "" for key, (_, spec) in _COLUMNS.items())
    return [row["scheme"], *values]
