import tomllib
from dataclasses import replace

import pytest

from gazesim.modelled import PROFILES, Step, generate
from gazesim.recording import save_recording
from gazesim.study import open_scenario, run
from scripts.paper import SCENARIOS

SHORT = [Step(activity="lying", duration_s=33), Step(activity="walking", duration_s=36)]
NEEDS = {
    "table-3": "activities",
    "table-3b": "activities",
    "table-4": "matrix",
    "table-5": "rotations",
    "table-6": "stages",
    "table-7": "rotations",
}


@pytest.mark.parametrize("name", [*NEEDS, "control"])
def test_each_opens_by_name(name):
    open_scenario(f"paper/{name}")


@pytest.mark.parametrize(("name", "table"), NEEDS.items())
def test_each_table_runs_on_a_recording_when_only_the_sessions_change(tmp_path, name, table):
    user = PROFILES["steady"].model_copy(update={"frame_hz": 8.0})
    made = generate("take", 1, user, SHORT, 0, phases=name == "table-3b")
    info = made.info.model_copy(update={"modelled": None, "source": "table"})
    save_recording(replace(made, info=info), tmp_path / "take")
    scenario = tomllib.loads((SCENARIOS / f"{name}.toml").read_text(encoding="utf-8"))
    results = run(scenario | {"sessions": [{"recording": str(tmp_path / "take")}]}, jobs=1)
    assert results.offline
    assert results.runs.select("status", "evidence").unique().rows() == [("ok", "recorded")]
    assert results.runs["error_cm"].is_between(0.5, 5).all()
    assert set(results.table(table)["run"]) == set(results.runs["run"])
