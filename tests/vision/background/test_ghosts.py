import cv2
import numpy as np
import pytest

from analytics.simulation.backdrops import mottle
from analytics.vision.background.foreground import Foreground
from analytics.vision.settings import Settings

BOX = np.array([[55, 35, 30, 60]])  # held by a track


def ground(texture):
    picture = np.full((3, 120, 160), 128, np.uint8)
    picture[0] = (128 + texture * mottle((160, 120), 4, 0)).clip(16, 235)
    return picture


def with_person(picture, left=60, level=50):
    picture = picture.copy()
    cv2.rectangle(picture[0], (left, 40), (left + 19, 89), level, cv2.FILLED)
    return picture


def shown_for(foreground, pictures):
    """For each picture, the share of the person's place that is in the mask."""
    return [foreground.update(picture, 0.1, BOX)[40:90, 60:80].mean() / 255 for picture in pictures]


@pytest.mark.parametrize("texture", [3, 15, 30])
def test_a_ghost_leaves_within_two_seconds_though_a_track_holds_it(texture):
    foreground = Foreground(Settings(), (), [with_person(ground(texture))] * 30)
    assert max(shown_for(foreground, [ground(texture)] * 30)[20:]) == 0
    assert abs(foreground.background().astype(int) - ground(texture)).mean() < 0.5


@pytest.mark.parametrize("texture", [3, 15, 30])
def test_someone_who_stands_perfectly_still_stays(texture):
    foreground = Foreground(Settings(), (), [ground(texture)] * 30)
    assert min(shown_for(foreground, [with_person(ground(texture))] * 1200)) > 0.8


def test_a_ghost_goes_while_its_owner_fidgets_beside_it():
    foreground = Foreground(Settings(), (), [with_person(ground(10))] * 30)
    shown = shown_for(foreground, [with_person(ground(10), 80, 30 + 10 * (n % 7)) for n in range(40)])
    assert shown[-1] < 0.1


def test_what_was_wrongly_absorbed_leaves_no_ghost_however_convincing():
    door = with_person(ground(3))  # a grey coat hides it, so the door's return looks like an arrival
    foreground = Foreground(Settings(), (), [door] * 30)
    coat = with_person(door, level=90)
    shown_for(foreground, [coat])
    foreground.absorb(BOX[0])
    shown = shown_for(foreground, [coat] * 5 + [door] * 40)
    assert max(shown[:5]) == max(shown[-10:]) == 0
