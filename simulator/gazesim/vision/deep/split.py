"""Which people train, validate and test a backbone. Nobody does two of these."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gazesim.draws import keyed_rng
from gazesim.errors import InputError, suggest
from gazesim.vision.takes import Take


class Split(NamedTuple):
    train: list[str]
    val: list[str]
    test: list[str]


def split_people(
    takes: Sequence[Take], train: Sequence[str] | None, test: Sequence[str] | None, seen: Collection[str]
) -> Split:
    """Name those to train on or those to test on, and everyone else is the other kind.

    With neither, a data set's own split holds, and a fifth of the people without one are tested. A fifth of
    those who train decide when to stop. `seen` trained the starting weights, and cannot test them.
    """
    roles = {take.person: take.role for take in takes}
    if train is not None and test is not None:
        raise InputError("Give --train-participants or --test-participants: everyone else is the other kind.")
    if train is not None:
        tested = roles.keys() - _named(train, roles, "--train-participants")
    elif test is not None:
        tested = _named(test, roles, "--test-participants")
    else:
        tested = {person for person, role in roles.items() if role == "test"}
        tested |= _fifth([person for person, role in roles.items() if role is None and person not in seen])
    if known := sorted(tested.intersection(seen)):
        raise InputError(
            f"The starting weights were trained on {known[0]}, who cannot test them. Name others."
        )
    rest = roles.keys() - tested
    validating = {person for person in rest if roles[person] == "val"} or _fifth(rest)
    if not (tested and rest - validating):
        raise InputError(
            f"Training needs a person each to train, validate and test on. Here {len(tested)} "
            f"would test and {len(rest)} would be left. Add people, or name others."
        )
    return Split(sorted(rest - validating), sorted(validating), sorted(tested))


def _fifth(people: Collection[str]) -> set[str]:
    """The same people whatever the seed, so that trainings can be compared."""
    return set(
        sorted(people, key=lambda person: keyed_rng("gaze split", person).random())[: (len(people) + 4) // 5]
    )


def _named(names: Sequence[str], people: Collection[str], option: str) -> set[str]:
    """A name is a participant, as "7", or in full, as "rgbdgaze/7"."""
    found = set()
    for name in names:
        meant = [
            person for person in people if name.lower() in (person.lower(), person.lower().partition("/")[2])
        ]
        if len(meant) != 1:
            raise InputError(
                f"{option}: '{name}' names {len(meant)} people. {suggest(name, meant or people)}"
            )
        found.add(meant[0])
    return found
