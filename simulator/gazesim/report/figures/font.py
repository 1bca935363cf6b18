"""The figures' font: DejaVu Sans, which comes with Matplotlib, so figures look the same on every machine."""

import atexit
import tempfile
from functools import cache
from pathlib import Path

from fontTools import subset
from matplotlib import font_manager, get_data_path

_LATIN = [*range(0x20, 0x100), *map(ord, "–†‡…−≥")]
_EAST_ASIAN = ("Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Noto Sans CJK JP")


@cache
def font_families() -> list[str]:
    """The font's Latin letters first, then the whole of it, then the system's for the scripts it lacks.

    Each PDF embeds what it uses, and cutting that from the whole font takes longer than drawing the figure.
    """
    options = subset.Options(hinting=False, layout_features=[], legacy_kern=True, glyph_names=True)
    options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "FFTM"]
    scratch = tempfile.TemporaryDirectory(prefix="gazesim-", ignore_cleanup_errors=True)
    atexit.register(scratch.cleanup)
    path = str(Path(scratch.name, "DejaVuSans.ttf"))
    with subset.load_font(str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")), options) as font:
        cutter = subset.Subsetter(options)
        cutter.populate(unicodes=_LATIN)
        cutter.subset(font)
        font.save(path)
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(path, name="gazesim", size="scalable"))
    installed = font_manager.fontManager.get_font_names()
    return ["gazesim", "DejaVu Sans", *(name for name in _EAST_ASIAN if name in installed)]
