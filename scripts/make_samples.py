"""Write the samples under recordings/ again: python scripts/make_samples.py"""

import shutil
from pathlib import Path

import polars as pl

from gazesim import modelled
from gazesim.recording import write_recording
from gazesim.recording.store import tables

FOLDER = Path(__file__).parents[1] / "recordings"
SCRIPT = [modelled.Step(activity=activity, duration_s=20) for activity in ("sitting", "walking", "standing")]
# A third of the usual frame rate keeps the features to 0.6 MB.
USER = modelled.User(**modelled.PROFILES["dynamic"].model_dump() | {"frame_hz": 10})

for name in ("sample", "sample-csv"):
    shutil.rmtree(FOLDER / name, ignore_errors=True)

recording = modelled.generate("sample", 1, USER, SCRIPT, seed=0)
write_recording(recording, FOLDER / "sample")

(FOLDER / "sample-csv").mkdir()
for name, table in tables(recording).items():
    table.cast({pl.Float32: pl.Float64}).write_csv(FOLDER / "sample-csv" / f"{name}.csv", float_precision=3)
about = recording.info.model_dump_json(indent=2, include={"participant", "source", "screen_cm"})
(FOLDER / "sample-csv" / "session.json").write_text(about + "\n", encoding="utf-8")
