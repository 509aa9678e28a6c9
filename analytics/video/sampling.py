"""Which of a video's frames an analysis takes."""

import math

EARLY = 0.25  # a frame this share of a period early counts as on time


def even_rate(most: float, source_rate: float) -> float:
    """Every second or third frame, say, where `most` a second would be unevenly spaced.

    A source that is only a little faster keeps `most`, rather than lose half of its frames.
    """
    return min(most, source_rate / math.ceil(source_rate / most - EARLY)) if source_rate > most else most
