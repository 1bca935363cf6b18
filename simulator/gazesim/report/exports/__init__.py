"""Runs in other tools' formats. Results keep no frames, so each run is replayed."""
