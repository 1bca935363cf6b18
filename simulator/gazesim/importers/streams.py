"""A stream of a session between its table and its recording: rows on the source's own clock."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from gazesim.arrays import Floats, Ints
from gazesim.importers.options import ImportOptions
from gazesim.importers.stamps import Stamps, event_unit, parse_stamps, sampled_unit
from gazesim.importers.tables import Column, Table
from gazesim.recording.store import ACCEL, GYRO

Changes = Counter[str]

_TIMES = ("time", "end", "duration")
_TEXTS = ("activity", "phase")


@dataclass(frozen=True)
class Stream:
    """`rows` has `time` in nanoseconds, `line` in the file and values under our names.

    `where` names the file. `unit` is the one that its header gave the values, `time_unit` that of its times.
    """

    name: str
    where: str
    rows: pl.DataFrame
    unit: str = ""
    time_unit: str = "s"

    @property
    def time(self) -> Ints:
        return self.rows["time"].to_numpy()

    @property
    def span(self) -> tuple[int, int]:
        """The first and last time, once the rows are in order."""
        return self.rows["time"][0], self.rows["time"][-1]

    def values(self, names: Sequence[str]) -> Floats:
        """These columns side by side, NaN where a value or the whole column is missing."""
        absent = [pl.lit(None, pl.Float64).alias(name) for name in names if name not in self.rows]
        return self.rows.with_columns(absent).select(names).to_numpy()

    def with_rows(self, rows: pl.DataFrame) -> "Stream":
        return replace(self, rows=rows)


def read_stream(
    name: str,
    table: Table,
    columns: Mapping[str, Column],
    options: ImportOptions,
    changes: Changes,
    session: Stream | None = None,
) -> Stream:
    """Read a stream's columns and put its times in nanoseconds, offset included.

    Sensors show their unit of time by their rate. Events need `session`, a stream on the same clock.
    `row` numbers the rows of frames, to which features and pictures belong.
    """
    rows = _read_rows(table, columns)
    if name == "frames":
        rows = rows.with_row_index("row")
    if untimed := rows["time"].null_count():
        changes[f"{name}: rows without a time dropped"] += untimed
        rows = rows.drop_nulls("time")
    units = {column.unit for key, column in columns.items() if key not in (*_TIMES, *_TEXTS)}
    stream = Stream(name, table.name, rows, units.pop() if len(units) == 1 else "")
    if rows.is_empty():
        return stream
    stamps = {
        key: parse_stamps(table, columns[key], rows[key], rows["line"]) for key in _TIMES if key in columns
    }
    unit = _time_unit(name, stamps, columns["time"], options, session)
    if unit != "s" and not stamps["time"].dated:
        changes[f"{name}: times converted from {unit}"] += len(rows)
    if options.offset_ns(name):
        changes[f"{name}: times shifted by {options.offsets_s[name]} s"] += len(rows)
    times = _in_nanoseconds(stamps, unit, options.offset_ns(name))
    return replace(stream, rows=rows.drop("duration", strict=False).with_columns(**times), time_unit=unit)


def _time_unit(
    name: str, stamps: dict[str, Stamps], column: Column, options: ImportOptions, session: Stream | None
) -> str:
    time = stamps["time"]
    told = None if time.dated else options.time_unit(name)
    if session is None:
        return sampled_unit(time, name, told, ours=column.title.lower() == "time")
    written = np.concatenate([stamps[key].sample() for key in ("time", "end") if key in stamps])
    first, last = (end - options.offset_ns(name) for end in session.span)
    return told or time.unit or event_unit(written, (first, last), session.time_unit)


def _in_nanoseconds(stamps: dict[str, Stamps], unit: str, offset: int) -> dict[str, Ints]:
    """`time`, and `end` where the table has ends or durations. Those may state a unit of their own."""
    start = stamps["time"]
    times = {"time": start.nanoseconds(unit)}
    for key in stamps.keys() - {"time"}:
        own = stamps[key].unit if stamps[key].unit != start.unit else None
        value = stamps[key].nanoseconds(own or ("s" if start.dated and not stamps[key].dated else unit))
        times["end"] = value if key == "end" else times["time"] + value
    return {key: time + offset for key, time in times.items()} if offset else times


def _read_rows(table: Table, columns: Mapping[str, Column]) -> pl.DataFrame:
    times = {key: column for key, column in columns.items() if key in _TIMES}
    texts = {key: column for key, column in columns.items() if key in _TEXTS}
    numbers = {key: column for key, column in columns.items() if key not in times and key not in texts}
    # Phones deliver single precision, and hours of it at twice the size would be most of the memory.
    single = {key: pl.Float32 for key in numbers if key in (*ACCEL, *GYRO) or key.startswith("feature")}
    blocks = (block.cast(single) for block in table.blocks(numbers, texts, times))  # type: ignore[arg-type]
    return pl.concat(blocks, how="vertical_relaxed")
