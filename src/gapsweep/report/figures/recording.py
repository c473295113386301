"""A figure's strokes, recorded once and replayed for each format.

Most of matplotlib's time goes on placing ticks and measuring lettering, which it would repeat for every
format. All figures are measured by one recorder, so each piece of lettering is measured once in a report.
"""

from collections.abc import Callable
from copy import copy
from functools import lru_cache, partialmethod
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backend_bases import FigureCanvasBase, GraphicsContextBase, RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser
from matplotlib.textpath import TextToPath

Stroke = tuple[str, GraphicsContextBase, tuple[Any, ...], dict[str, Any]]
"""A renderer's method, with its arguments."""


class FormulaParser(MathTextParser):
    """matplotlib remembers only 50 formulas, and forgets them with each file."""

    def __init__(self) -> None:
        super().__init__("path")
        self.remembered: Callable[..., Any] = lru_cache(4096)(super().parse)

    def parse(self, s: str, dpi: float = 72, prop: FontProperties | None = None, **options: Any) -> Any:
        return self.remembered(s, dpi, copy(prop), **options)


LETTERING = TextToPath()
LETTERING.mathtext_parser = FormulaParser()


class Recorder(RendererBase):
    """Works in points with y upwards, as a PDF does."""

    def __init__(self) -> None:
        super().__init__()
        self.strokes: list[Stroke] = []

    def record(self, method: str, gc: GraphicsContextBase, *arguments: Any, **options: Any) -> None:
        options.pop("mtext", None)
        self.strokes.append((method, copy(gc), arguments, options))

    draw_path: Any = partialmethod(record, "draw_path")
    draw_markers: Any = partialmethod(record, "draw_markers")
    draw_path_collection: Any = partialmethod(record, "draw_path_collection")
    draw_image: Any = partialmethod(record, "draw_image")
    draw_text: Any = partialmethod(record, "draw_text")

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        return LETTERING.get_text_width_height_descent(s, prop, ismath)

    def flipy(self) -> bool:
        return False

    def option_scale_image(self) -> bool:
        return True

    def option_image_nocomposite(self) -> bool:
        return True


RECORDER = Recorder()


class RecordingCanvas(FigureCanvasBase):
    def get_renderer(self) -> Recorder:
        return RECORDER


class Replay(Artist):
    def __init__(self, strokes: list[Stroke]) -> None:
        super().__init__()
        self.strokes = strokes

    def draw(self, renderer: Any) -> None:
        renderer._text2path.mathtext_parser = LETTERING.mathtext_parser
        for method, recorded, arguments, options in self.strokes:
            gc = renderer.new_gc()
            gc.copy_properties(recorded)
            if method == "draw_text" and renderer.flipy():
                x, y, *rest = arguments
                arguments = (x, renderer.get_canvas_width_height()[1] - y, *rest)
            getattr(renderer, method)(gc, *arguments, **options)


def recorded(figure: Figure) -> Figure:
    """A figure that looks the same and is quick to save."""
    RECORDER.strokes = []
    figure.draw(RECORDER)
    replica = Figure(tuple(figure.get_size_inches()), frameon=False)
    replica.add_artist(Replay(RECORDER.strokes))
    return replica
