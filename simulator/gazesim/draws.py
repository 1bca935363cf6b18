"""Keyed random numbers, so that policies and sweep points meet the same noise."""

import hashlib

import numpy as np


def keyed_rng(*key: str | int) -> np.random.Generator:
    """A generator that depends on `key` alone: by convention the seed, session, purpose and number."""
    digest = hashlib.blake2b("\x1f".join(map(str, key)).encode(), digest_size=16).digest()
    return np.random.default_rng(int.from_bytes(digest))
