"""Maps and colours in forms that the page can show as they are."""

import base64
import io
from dataclasses import asdict
from math import log10
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, to_hex, to_rgb
from matplotlib.image import imsave

from thzbeam.arrays import Floats
from thzbeam.evaluation.style import FIELD_COLOURS, colour_of
from thzbeam.physics.array import LinearArray
from thzbeam_client.emulation.fields import GainMap, Window

FIELD_MAP = colormaps[FIELD_COLOURS]

_RANGE_DB = 35.0
_NUM_STOPS = 17
_LEAST_BRIGHTNESS = 0.85


def field_image(field: GainMap, top_db: float, unit: str = "Gain (dB)") -> dict[str, Any]:
    """A map as an image, with the rectangle and the range of values that it covers."""
    range_db = top_db - _RANGE_DB, top_db
    image = inline_image(field.gain_db, range_db, FIELD_MAP)
    return {"image": image, "range_db": range_db, "unit": unit, **asdict(field.window)}


def inline_image(values: Floats, limits: tuple[float, float], colours: Colormap) -> str:
    """`values[x, y]` as the URL of a JPEG, with y upward."""
    file, options = io.BytesIO(), {"quality": 90, "subsampling": 0}
    imsave(file, values.T, *limits, colours, "jpeg", "lower", pil_kwargs=options)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def top_db_of(array: LinearArray, window: Window) -> int:
    """The gain of a beam focused halfway across a window: a scale that holds still in a drag."""
    return round(10 * log10(array.aperture_m**2 / (array.wavelength_m * window.x_m[1] / 2)))


def palette(colours: Colormap) -> list[str]:
    """A map's colours, from the lowest value to the highest."""
    return [to_hex(colour) for colour in colours(np.linspace(0, 1, _NUM_STOPS))]


def light_colour_of(scheme: str) -> str:
    """A scheme's usual colour, made bright enough for a dark page."""
    colour = np.array(to_rgb(colour_of(scheme)))
    red, green, blue = np.minimum(colour + max(_LEAST_BRIGHTNESS - colour.max(), 0), 1)
    return to_hex((red, green, blue))
