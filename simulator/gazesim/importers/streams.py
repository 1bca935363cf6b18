"""A stream of a session between its table and its recording: rows on the source's own clock."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from gazesim.arrays import Floats, Ints
from gazesim.errors import InputError
from gazesim.importers.options import ImportOptions
from gazesim.importers.stamps import event_unit, parse_stamps, sampled_unit
from gazesim.importers.tables import Column, Table
from gazesim.recording.store import ACCEL, GYRO

Changes = Counter[str]

_TIMES = ("time", "end")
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
    times = [key for key in _TIMES if key in columns]
    if untimed := rows["time"].null_count():
        changes[f"{name}: rows without a time dropped"] += untimed
        rows = rows.drop_nulls("time")
    if "end" in times and rows["end"].null_count():
        line = rows.filter(pl.col("end").is_null())["line"][0]
        raise InputError(f"{table.name}, line {line}: {columns['end']} is empty. Fill it in.")
    units = {column.unit for key, column in columns.items() if key not in (*_TIMES, *_TEXTS)}
    stream = Stream(name, table.name, rows, units.pop() if len(units) == 1 else "")
    if rows.is_empty():
        return stream

    stamps = {key: parse_stamps(table, columns[key], rows[key], rows["line"]) for key in times}
    dated = stamps["time"].unit == "ns" and columns["time"].unit != "ns"
    told = None if dated else options.time_unit(name)
    offset = options.offset_ns(name)
    if session is None:
        unit = sampled_unit(stamps["time"], name, told, ours=columns["time"].title.lower() == "time")
    else:
        written = pl.concat([pl.Series(each.sample()) for each in stamps.values()]).to_numpy()
        span = (session.span[0] - offset, session.span[1] - offset)
        unit = told or stamps["time"].unit or event_unit(written, span, session.time_unit)
    if unit != "s" and not dated:
        changes[f"{name}: times converted from {unit}"] += len(rows)
    if offset:
        changes[f"{name}: times shifted by {options.offsets_s[name]} s"] += len(rows)
    converted = (pl.Series(key, each.nanoseconds(unit)) for key, each in stamps.items())
    rows = rows.with_columns(time + offset if offset else time for time in converted)
    return replace(stream, rows=rows, time_unit=unit)


def _read_rows(table: Table, columns: Mapping[str, Column]) -> pl.DataFrame:
    times = {key: column for key, column in columns.items() if key in _TIMES}
    texts = {key: column for key, column in columns.items() if key in _TEXTS}
    numbers = {key: column for key, column in columns.items() if key not in times and key not in texts}
    # Phones deliver single precision, and hours of it at twice the size would be most of the memory.
    single = {key: pl.Float32 for key in numbers if key in (*ACCEL, *GYRO) or key.startswith("feature")}
    blocks = (block.cast(single) for block in table.blocks(numbers, texts, times))  # type: ignore[arg-type]
    return pl.concat(blocks, how="vertical_relaxed")
