"""The generated site's backdrop: offices, a depot with a fenced yard, a forecourt, a road and a footpath."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.simulation.backdrops import mottle, to_image
from analytics.simulation.shapes import Colour, shade
from analytics.video.frame import Size

# Drawn in these units, then shrunk, which smooths every edge.
WIDTH, HEIGHT = 1280, 720

MARKING: Colour = (226, 226, 218)
YELLOW: Colour = (222, 184, 62)
KERB: Colour = (196, 194, 186)
STEEL: Colour = (62, 70, 78)


class Canvas:
    def __init__(self) -> None:
        self.pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        self.random = np.random.default_rng(7)

    def box(self, left: int, top: int, right: int, bottom: int, colour: Colour) -> None:
        cv2.rectangle(self.pixels, (left, top), (right - 1, bottom - 1), colour, cv2.FILLED)

    def line(self, x0: int, y0: int, x1: int, y1: int, colour: Colour, thick: int = 2) -> None:
        cv2.line(self.pixels, (x0, y0), (x1, y1), colour, thick, cv2.LINE_AA)

    def shape(self, colour: Colour, *corners: tuple[int, int]) -> None:
        cv2.fillPoly(self.pixels, [np.array(corners)], colour, cv2.LINE_AA)

    def disc(self, x: float, y: float, across: float, up: float, colour: Colour) -> None:
        cv2.ellipse(self.pixels, ((x, y), (2 * across, 2 * up), 0), colour, cv2.FILLED, cv2.LINE_AA)

    def words(self, text: str, x: int, y: int, size: float, colour: Colour) -> None:
        cv2.putText(self.pixels, text, (x, y), cv2.FONT_HERSHEY_DUPLEX, size, colour, 2, cv2.LINE_AA)

    def tiles(self, left: int, top: int, right: int, bottom: int, colour: Colour, tile: Size) -> None:
        self.box(left, top, right, bottom, shade(colour, 0.86))
        for row, y in enumerate(range(top, bottom, tile[1])):
            for x in range(left - row % 2 * tile[0] // 2, right, tile[0]):
                ends = min(x + tile[0] - 1, right), min(y + tile[1] - 1, bottom)
                self.box(max(x, left), y, *ends, shade(colour, self.random.normal(1, 0.025)))

    def darken(self, light: Array) -> None:
        self.pixels[:] = to_image(self.pixels * light[..., None])

    def shadow(self, *corners: Sequence[int]) -> None:
        light = np.ones((HEIGHT, WIDTH), np.float32)
        cv2.fillPoly(light, [np.array(corners)], 0.76)
        self.darken(cv2.blur(light, (5, 5)))

    def leaves(self, x: int, y: int, across: int, up: int, colour: Colour) -> None:
        """Dabs that are lighter towards the sun."""
        self.disc(x, y, across * 0.92, up * 0.92, shade(colour, 0.55))
        for reach, turn, tone in self.random.random((across * up // 6, 3)):
            u, v = np.sqrt(reach) * np.cos(turn * 2 * np.pi), np.sqrt(reach) * np.sin(turn * 2 * np.pi)
            self.disc(
                x + u * across, y + v * up, 4, 3, shade(colour, 0.72 + 0.45 * tone - 0.17 * u - 0.28 * v)
            )


@lru_cache(maxsize=2)
def grounds(size: Size) -> Image:
    canvas = Canvas()
    for draw in (_ground, _forecourt, _road, _offices, _depot, _furniture, _planting):
        draw(canvas)
    xs, ys = np.meshgrid(np.linspace(-1, 1, WIDTH), np.linspace(-1, 1, HEIGHT))
    wear = 0.018 * mottle((WIDTH, HEIGHT), 3, 1) + 0.016 * mottle((WIDTH, HEIGHT), 70, 2)
    canvas.darken(1.02 + wear - 0.07 * (xs**2 + ys**2))
    return np.asarray(cv2.resize(canvas.pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


@lru_cache(maxsize=1)
def roadside() -> Image:
    """The road as it goes on to either side."""
    canvas = Canvas()
    _ground(canvas)
    _road(canvas)
    for x in range(60, WIDTH, 190):
        canvas.leaves(x, 150 + x % 70, 56, 50, (84, 128, 58))
    canvas.darken(0.94 + 0.018 * mottle((WIDTH, HEIGHT), 3, 1))
    return canvas.pixels


def _ground(canvas: Canvas) -> None:
    canvas.box(0, 0, WIDTH, HEIGHT, (108, 142, 74))
    canvas.darken(1 + 0.06 * mottle((WIDTH, HEIGHT), 4, 3) + 0.05 * mottle((WIDTH, HEIGHT), 40, 4))
    canvas.tiles(0, 322, WIDTH, 378, (180, 178, 172), (44, 19))
    canvas.tiles(0, 640, WIDTH, 706, (190, 178, 158), (52, 22))
    for y in (320, 638, 706):
        canvas.line(0, y, WIDTH, y, (146, 140, 126))


def _forecourt(canvas: Canvas) -> None:
    canvas.tiles(130, 150, 690, 320, (198, 184, 162), (36, 14))
    canvas.tiles(690, 150, WIDTH, 320, (164, 164, 160), (118, 43))
    cv2.rectangle(canvas.pixels, (712, 212), (906, 300), YELLOW, 3)
    for x in range(712, 880, 28):
        canvas.line(x, 300, x + 26, 212, YELLOW)


def _road(canvas: Canvas) -> None:
    canvas.box(0, 384, WIDTH, 612, (88, 91, 97))
    rows = np.arange(HEIGHT)[:, None]
    ruts = np.sum([np.exp(-(((rows - y) / 9) ** 2)) for y in (432, 460, 552, 584)], axis=0)
    canvas.darken(1 - 0.06 * ruts)
    canvas.shape((80, 83, 90), (180, 520), (330, 520), (326, 548), (174, 548))
    for top in (376, 610):
        canvas.tiles(0, top, WIDTH, top + 8, KERB, (40, 8))
    canvas.line(0, 385, WIDTH, 385, (58, 60, 64))
    for y in (394, 602):
        canvas.line(0, y, WIDTH, y, YELLOW)
    for x in range(20, WIDTH, 110):
        canvas.box(x, 494, x + 58, 499, MARKING)
    for x, y, way in ((1060, 444, -1), (300, 444, -1), (160, 570, 1), (920, 570, 1)):
        canvas.line(x, y, x + 56 * way, y, MARKING, 4)
        canvas.shape(MARKING, (x + 52 * way, y - 9), (x + 84 * way, y), (x + 52 * way, y + 9))
    canvas.disc(640, 540, 17, 9, (64, 66, 70))
    canvas.disc(640, 540, 13, 6, (98, 98, 100))


def _offices(canvas: Canvas) -> None:
    canvas.tiles(130, 0, 640, 150, (172, 104, 80), (16, 6))
    canvas.box(130, 140, 640, 152, (120, 116, 112))
    canvas.box(126, 50, 644, 58, (222, 216, 204))
    for x in range(150, 620, 60):
        _window(canvas, x, -6, x + 48, 38)
        if not 310 < x < 420:
            _window(canvas, x, 76, x + 48, 126)
    for x in (328, 356, 384, 412):
        _window(canvas, x, 82, x + 28, 150)
    canvas.box(314, 58, 454, 82, (38, 62, 84))
    canvas.words("RECEPTION", 336, 76, 0.55, (240, 240, 236))
    canvas.box(322, 152, 446, 160, KERB)
    canvas.shadow((640, 152), (640, 20), (700, 10), (700, 138))


def _window(canvas: Canvas, left: int, top: int, right: int, bottom: int) -> None:
    canvas.box(left - 2, top - 2, right + 2, bottom + 3, (228, 226, 220))
    for y in range(top, bottom):
        canvas.box(left, y, right, y + 1, shade((104, 142, 172), 1.1 - 0.55 * (y - top) / (bottom - top)))
    canvas.shape((146, 176, 198), (left + 4, top), (left + 16, top), (left, top + 26), (left, top + 8))
    canvas.line((left + right) // 2, top, (left + right) // 2, bottom, (228, 226, 220), 1)


def _depot(canvas: Canvas) -> None:
    for x in range(790, WIDTH, 10):
        canvas.box(x, 0, x + 7, 150, (142, 160, 174))
        canvas.box(x + 7, 0, x + 10, 150, (116, 134, 150))
    canvas.box(790, 138, WIDTH, 152, (124, 124, 122))
    canvas.box(790, 14, WIDTH, 44, (34, 84, 128))
    canvas.words("DEPOT", 812, 38, 0.8, (240, 240, 236))
    for left in (820, 1060):
        canvas.box(left - 5, 58, left + 115, 152, STEEL)
        canvas.tiles(left, 63, left + 110, 152, (208, 208, 202), (400, 9))
    canvas.line(1000, 152, 1000, 290, STEEL, 3)
    for left, right in ((1000, 1110), (1170, WIDTH + 20)):
        for x in range(left, right + 1, 22):
            canvas.line(x, 270, x, 292, STEEL)
        canvas.line(left, 272, right, 272, STEEL)
        canvas.line(left, 283, right, 283, STEEL, 1)


def _furniture(canvas: Canvas) -> None:
    for x in (176, 530):
        canvas.box(x + 4, 176, x + 62, 181, (150, 138, 122))
        for y in (156, 162, 169):
            canvas.box(x, y, x + 56, y + 5, (146, 98, 56))
        for leg in (x + 4, x + 52):
            canvas.line(leg, 172, leg, 180, STEEL)
    for y in range(170, 310, 32):
        canvas.line(692, y, 704, y - 3, (132, 128, 120))
        canvas.line(690, y, 690, y - 18, STEEL, 4)
        canvas.line(690, y - 14, 690, y - 13, MARKING, 4)


def _planting(canvas: Canvas) -> None:
    for x, y, radius, colour in (
        (728, 56, 54, (84, 132, 58)),
        (46, 46, 66, (70, 118, 56)),
        (58, 176, 50, (112, 146, 56)),
    ):
        foot = y + radius + 32
        canvas.shadow(*cv2.ellipse2Poly((x + 26, foot - 6), (radius, radius // 3), 0, 0, 360, 20))
        canvas.line(x, y, x, foot, (82, 62, 46), 8)
        canvas.leaves(x, y, radius, round(radius * 0.9), colour)
    for x in range(10, WIDTH, 58):
        canvas.leaves(x, 726, 34, 16, (76, 122, 58))
    for x in (150, 290, 478, 618):
        canvas.box(x - 15, 152, x + 15, 166, (108, 106, 104))
        canvas.leaves(x, 144, 15, 12, (88, 136, 62))
