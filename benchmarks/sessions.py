"""The modelled session that the benchmarks replay: 50 Hz IMU, 30 frames a second, 256 features."""

from itertools import cycle, islice

from gazesim.modelled import PROFILES, Step, generate
from gazesim.recording import save_recording

ACTIVITIES = ("sitting", "walking", "standing", "lying", "stairs_up")


def modelled_session(minutes, participant=1):
    script = [Step(activity=name, duration_s=60) for name in islice(cycle(ACTIVITIES), minutes)]
    return generate("benchmark", participant, PROFILES["dynamic"], script, 0)


def stored_session(folder, minutes):
    save_recording(modelled_session(minutes), folder / "benchmark")
    return folder / "benchmark"
