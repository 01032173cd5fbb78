"""A run as files: its summary, and its timeline as a table and a plot."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from thzbeam.errors import InputError
from thzbeam.evaluation.style import NEUTRAL, colour_of, save_figure
from thzbeam.files.tables import write_csv
from thzbeam_client.emulation.timeline import Run, decibels, spells

FILE_NAMES = ("summary.json", "summary.csv", "timeline.csv", "timeline.png")

_COLUMNS = (
    *("scheme", "ue", "time_s", "x_m", "y_m", "blockage_ratio", "gain_db", "exhaustive_gain_db"),
    *("outage", "training_share", "watch_share", "throughput_bit_per_s"),
)
_SHOWN_RANGE_DB = 30.0


def check_outputs(folder: Path, *, overwrite: bool) -> None:
    """Refuse, before any work, a folder that cannot be made or whose files would be lost."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILE_NAMES:
        if (folder / name).exists() and not overwrite:
            raise InputError(f"{folder / name} exists; choose another --out or pass --overwrite")


def write_outputs(summary: dict[str, Any], run: Run, folder: Path) -> None:
    """Write each of `FILE_NAMES` into a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    summary_json, summary_csv, timeline_csv, plot = (folder / name for name in FILE_NAMES)
    summary_json.write_text(json.dumps(summary, indent=1) + "\n", encoding="utf-8")
    rows = summary["schemes"]
    write_csv(summary_csv, list(rows[0]), (row.values() for row in rows))
    write_csv(timeline_csv, _COLUMNS, _rows(run))
    plot_timeline(run, plot)


def plot_timeline(run: Run, path: Path) -> None:
    """Each UE's gain over time, above the air time that training has taken so far."""
    num_ues, frame_s, traffic = run.trace.num_ues, run.trace.frame_s, run.scenario.traffic
    best_db = decibels(run.exhaustive_gain)
    with save_figure(path, (7.2, 1.9 * num_ues + 2.0)) as figure:
        *panels, air = figure.subplots(num_ues + 1, sharex=True)
        for ue, axes in enumerate(panels):
            for start, stop in spells(run.blockage_ratio[:, ue] > 0):
                axes.axvspan(start * frame_s, stop * frame_s, color="0.93", label="path cut")
            for name, timeline in run.timelines.items():
                gain_db = decibels(timeline.gain[:, ue])
                axes.plot(run.times_s, gain_db, color=colour_of(name), linewidth=1, label=name)
            axes.plot(run.times_s, best_db[:, ue], "k--", linewidth=0.9, label="best codeword")
            outage_db = traffic.outage_snr_db - traffic.snr_db
            axes.axhline(outage_db, color=NEUTRAL, linestyle=":", linewidth=1, label="outage")
            top_db = best_db[:, ue].max() + 3
            axes.set(ylabel=f"UE {ue} gain (dB)", ylim=(top_db - _SHOWN_RANGE_DB, top_db))
        for name, timeline in run.timelines.items():
            spent_ms = 1e3 * frame_s * np.cumsum(timeline.training_share)
            air.plot(run.times_s, spent_ms, color=colour_of(name))
        air.set(xlabel="Time (s)", ylabel="Training air time\nso far (ms)")
        air.set(xlim=(0, len(run.times_s) * frame_s), ylim=(0, None))
        entries = {
            label: handle
            for axes in panels
            for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=6)


def _rows(run: Run) -> Iterator[list[object]]:
    for name, timeline in run.timelines.items():
        throughput = run.throughput_bit_per_s(name)
        for ue in range(run.trace.num_ues):
            columns = [
                run.times_s.round(9),
                *run.trace.ue_points_m[: len(run.times_s), ue].round(6).T,
                run.blockage_ratio[:, ue].round(4),
                decibels(timeline.gain[:, ue]).round(3),
                decibels(run.exhaustive_gain[:, ue]).round(3),
                run.outage(timeline.gain[:, ue]).astype(int),
                timeline.training_share.round(6),
                timeline.air_shares["watch"].round(6),
                throughput[:, ue].round(),
            ]
            for values in zip(*(column.tolist() for column in columns), strict=True):
                yield [name, ue, *values]
