"""Time and memory of importing a long export, beside polars reading the same files.

Usage: python benchmarks/import_export.py [android|ios|phyphox|hhar] [--hours 8] [--keep FOLDER]

Each side runs in a fresh process, and is timed after its imports. HHAR is always 13 million rows.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

RATE_HZ = 400
PHYPHOX_STYLE = {"separator": ";", "decimal_comma": True}
EPOCH_NS = 1_760_000_000 * 10**9
MEASURE = """
import json, resource, sys, time, polars as pl, gazesim.importers
wall, cpu = time.perf_counter(), time.process_time()
{}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, peak / 1e9]))
"""
rng = np.random.default_rng(0)


def axes(rows: int, z: float) -> dict[str, np.ndarray]:
    """Single-precision values, which the apps write with the digits of a double."""
    means = {"z": z, "y": 0.0, "x": 0.0}
    return {
        axis: rng.normal(mean, 0.5, rows).astype(np.float32).astype(float) for axis, mean in means.items()
    }


def stamps(rows: int) -> np.ndarray:
    return np.arange(rows) * (10**9 // RATE_HZ) + rng.integers(0, 100_000, rows)


def sensor_logger(folder: Path, rows: int, platform: str) -> None:
    (folder / "Metadata.csv").write_text(f"version,platform\n3,{platform}\n")
    sensors = {"TotalAcceleration": 9.8} if platform == "android" else {"Accelerometer": 0, "Gravity": -9.8}
    time = stamps(rows)
    for sensor, z in (sensors | {"Gyroscope": 0}).items():
        time = stamps(rows) if platform == "android" else time
        table = pl.DataFrame({"time": EPOCH_NS + time, "seconds_elapsed": time / 1e9, **axes(rows, z)})
        table.write_csv(folder / f"{sensor}.csv")


def phyphox(folder: Path, rows: int) -> None:
    named = {f"Acceleration {axis} (m/s^2)": values for axis, values in axes(rows, 9.8).items()}
    table = pl.DataFrame({"Time (s)": stamps(rows) / 1e9, **named})
    table.write_csv(folder / "Raw Data.csv", float_scientific=True, float_precision=9, **PHYPHOX_STYLE)


def hhar(folder: Path) -> None:
    rows = 13_000_000 // 72
    activity = pl.Series(["stand", "sit", "null", "walk", "stairsup", "bike"]).gather(
        np.arange(rows) * 6 // rows
    )
    with (folder / "Phones_accelerometer.csv").open("wb") as file:
        for at in range(72):
            time = np.arange(rows) * 5_000_000
            arrival_ms = (EPOCH_NS + time) // 10**7 * 10
            table = pl.DataFrame(
                {"Index": np.arange(rows), "Arrival_Time": arrival_ms, "Creation_Time": time}
            )
            table = table.with_columns(**{axis: v.round(6) for axis, v in axes(rows, 9.8).items()})
            names = {"User": "abcdefghi"[at // 8], "Model": "nexus4", "Device": f"nexus4_{at % 8}"}
            table = table.with_columns(**{key: pl.lit(name) for key, name in names.items()}, gt=activity)
            table.write_csv(file, include_header=at == 0)


def measure(statement: str) -> list[float]:
    done = subprocess.run(
        [sys.executable, "-c", MEASURE.format(statement)], stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def make(kind: str, folder: Path, rows: int) -> None:
    folder.mkdir(parents=True)
    if kind == "hhar":
        hhar(folder)
    elif kind == "phyphox":
        phyphox(folder, rows)
    else:
        sensor_logger(folder, rows, kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", nargs="?", default="android", choices=["android", "ios", "phyphox", "hhar"])
    parser.add_argument("--hours", type=float, default=8)
    parser.add_argument("--keep", type=Path, help="keep the generated export here, and reuse it")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.keep or Path(scratch)) / f"{given.kind}-{given.hours:g}h"
        if not folder.exists():
            # In a process of its own, because a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
                pool.submit(make, given.kind, folder, round(given.hours * 3600 * RATE_HZ)).result()
        files = [str(file) for file in folder.glob("*.csv")]
        style = PHYPHOX_STYLE if given.kind == "phyphox" else {}
        plain = measure(f"for file in {files!r}: pl.read_csv(file, **{style!r})")
        ours = measure(f"gazesim.importers.import_source({str(folder)!r}, {scratch + '/out'!r})")
        print(f"{given.kind}: {sum(Path(file).stat().st_size for file in files) / 1e9:.2f} GB of CSV")
    for name, (wall, cpu, peak) in (("polars", plain), ("gazesim", ours)):
        print(f"{name:8} {wall:6.2f} s wall  {cpu:6.2f} s CPU  {peak:5.2f} GB peak")
    print(f"ratio    {ours[0] / plain[0]:6.2f}   wall  {ours[1] / plain[1]:6.2f}   CPU")


if __name__ == "__main__":
    main()
