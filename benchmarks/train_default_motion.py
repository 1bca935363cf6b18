"""Train the shipped SEAR-Net on modelled people: `python benchmarks/train_default_motion.py [FOLDER]`.

Without a folder it replaces the weights in the package.
"""

import sys
from pathlib import Path

from gazesim.draws import keyed_rng
from gazesim.folders import check_replaceable
from gazesim.modelled import PROFILES, Step, generate
from gazesim.motion.augment import Augmentation
from gazesim.motion.model import DEFAULT
from gazesim.motion.schedule import Schedule
from gazesim.motion.training import OUTPUT_KIND, train
from gazesim.progress import track
from gazesim.recording import Recording

# Numbers that no scenario reaches, so that nobody is scored by weights that know them.
TRAINING_PEOPLE = range(900_001, 900_801)
TEST_PEOPLE = range(900_801, 901_001)
# Stairs and cycling are rare beside walking, and a window that could be either should be called walking.
SECONDS = {
    "lying": 20,
    "sitting": 30,
    "standing": 30,
    "walking": 60,
    "stairs_up": 12,
    "stairs_down": 12,
    "cycling": 12,
}
# Streams reach the network unchanged, interpolated or low-passed, and it should know all three.
IMU_HZ = (50, 50, 50, 100, 100, 10)
# Real hands and phones differ more than modelled ones, so these are wider than for recorded people.
AUGMENTATION = Augmentation(rotation_deg=10, tempo=1.2, amplitude=1.5, noise=0.1)


def person(participant: int) -> Recording:
    rng = keyed_rng("default motion model", participant)
    script = [
        Step(activity=name, duration_s=SECONDS[name]) for name in rng.permutation(list(SECONDS)).tolist()
    ]
    user = PROFILES[rng.choice(["steady", "dynamic"])].model_copy(
        update={"imu_hz": float(rng.choice(IMU_HZ))}
    )
    return generate(f"person-{participant}", participant, user, script, seed=0, gaze=False)


def main(folder: Path) -> None:
    check_replaceable(folder, OUTPUT_KIND)
    recordings = [person(number) for number in track([*TRAINING_PEOPLE, *TEST_PEOPLE], "Modelling people")]
    trained = train(
        recordings,
        test_participants=[str(number) for number in TEST_PEOPLE],
        schedule=Schedule(augmentation=AUGMENTATION),
        hop=100,
    )
    trained.save(folder)
    print(f"Macro F1 on {len(TEST_PEOPLE)} other modelled people: {trained.scores.macro_f1:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT)
