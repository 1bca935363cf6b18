"""The jobs that the cache lacks, handed out so that a session is prepared as few times as possible."""

import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from gazesim.study.grid import Variant
from gazesim.study.jobs import Job
from gazesim.study.plan import Study
from gazesim.study.sources import Source


@dataclass
class _Pile:
    """What is missing for one source and seed. A run is held as its variant, which takes no memory."""

    source: Source
    seed: int
    work: deque[Variant | Job]


class Backlog:
    """Each taker keeps to one pile. It shares another's only when no untouched pile is left."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._lock = threading.Lock()
        self._untouched = deque(pile for pile in self._piles() if pile.work)
        self._taken: dict[int, _Pile] = {}
        self.total = self.left = sum(len(pile.work) for pile in self._untouched)

    def take(self, taker: int, most: int) -> list[Job]:
        """Up to `most` jobs of one source and seed, and none once all are handed out."""
        with self._lock:
            pile = self._taken.get(taker)
            if pile is None or not pile.work:
                pile = self._untouched.popleft() if self._untouched else self._share()
            if pile is None:
                return []
            self._taken[taker] = pile
            count = min(most, len(pile.work))
            self.left -= count
            return [_job(pile, pile.work.popleft()) for _ in range(count)]

    def drop(self) -> None:
        """Hand out nothing more."""
        with self._lock:
            self._untouched.clear()
            self._taken.clear()

    def _share(self) -> _Pile | None:
        """The later half of the largest pile, whose streams its owner has yet to make."""
        largest = max(self._taken.values(), key=lambda pile: len(pile.work), default=None)
        if largest is None or not largest.work:
            return None
        later = [largest.work.pop() for _ in range((len(largest.work) + 1) // 2)]
        return _Pile(largest.source, largest.seed, deque(reversed(later)))

    def _piles(self) -> Iterator[_Pile]:
        study = self._study
        for source in study.sources:
            ordered = _by_stream(study.variants, source.group)
            for seed in study.seeds:
                pile = _Pile(source, seed, deque())
                wanted: list[Variant | Job] = [
                    *(study.descriptions(source) if seed == study.seeds[0] else []),
                    *ordered,
                ]
                pile.work += (each for each in wanted if _job(pile, each).key not in study.cache)
                yield pile


def _job(pile: _Pile, work: Variant | Job) -> Job:
    return work if isinstance(work, Job) else Job(pile.source, pile.seed, work.point, work.policy)


def _by_stream(variants: list[Variant], group: str) -> list[Variant]:
    """Variants that replay the same session, and then the same stream, side by side."""
    sessions: dict[str, dict[str, list[Variant]]] = {}
    for variant in variants:
        streams = sessions.setdefault(variant.point.sessions[group].recipe, {})
        streams.setdefault(variant.point.stream_key, []).append(variant)
    return [variant for streams in sessions.values() for same in streams.values() for variant in same]
