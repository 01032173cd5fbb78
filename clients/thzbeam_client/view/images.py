"""Maps and colours in forms that the page can show as they are."""

import base64
import io
from dataclasses import asdict
from math import log10
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb
from matplotlib.image import imsave

from thzbeam.evaluation.style import FIELD_COLOURS, colour_of
from thzbeam.physics.array import LinearArray
from thzbeam_client.emulation.fields import GainMap, Window

_RANGE_DB = 35.0
_NUM_STOPS = 17
_LEAST_BRIGHTNESS = 0.85


def field_image(field: GainMap, top_db: float, unit: str = "Gain (dB)") -> dict[str, Any]:
    """A map as an inline JPEG, with the rectangle and the range of values that it covers."""
    file, low_db = io.BytesIO(), top_db - _RANGE_DB
    options = {"quality": 90, "subsampling": 0}
    imsave(
        file, field.gain_db.T, low_db, top_db, FIELD_COLOURS, "jpeg", "lower", pil_kwargs=options
    )
    return {
        "image": f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}",
        "range_db": [low_db, top_db],
        "unit": unit,
        **asdict(field.window),
    }


def top_db_of(array: LinearArray, window: Window) -> int:
    """The gain of a beam focused halfway across a window: a scale that holds still in a drag."""
    return round(10 * log10(array.aperture_m**2 / (array.wavelength_m * window.x_m[1] / 2)))


def palette() -> list[str]:
    """The maps' colours, from the lowest value to the highest."""
    return [to_hex(colour) for colour in colormaps[FIELD_COLOURS](np.linspace(0, 1, _NUM_STOPS))]


def light_colour_of(scheme: str) -> str:
    """A scheme's usual colour, made bright enough for a dark page."""
    colour = np.array(to_rgb(colour_of(scheme)))
    red, green, blue = np.minimum(colour + max(_LEAST_BRIGHTNESS - colour.max(), 0), 1)
    return to_hex((red, green, blue))
