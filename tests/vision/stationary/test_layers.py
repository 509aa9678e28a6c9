from dataclasses import dataclass

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analytics.vision.stationary.dual import DualForeground, Pixel
from analytics.vision.stationary.layers import LAYERS, MEANS, TILE, Layers
from analytics.vision.stationary.parameters import LAYER

CAP = LAYER.cap
FLOOR = np.array([16.0, 9, 9])


@dataclass
class Layer:
    """The formulas as the paper gives them, in double precision."""

    kappa: float
    nu: float
    theta: np.ndarray
    scatter: np.ndarray  # the diagonal of Lambda

    @classmethod
    def new(cls, x):
        return cls(10, 10, x, np.full(3, (10 - 4) * 16.0**2))

    def confidence(self):
        return self.kappa**3 * (self.nu - 4) ** 3 / self.scatter.prod()

    def matches(self, x):
        return ((x - self.theta) ** 2 / (self.scatter / (self.nu - 4))).sum() < 11.345

    def learn(self, x, n):
        self.scatter = self.scatter + n * self.kappa / (self.kappa + n) * (x - self.theta) ** 2
        self.theta = (self.kappa * self.theta + n * x) / (self.kappa + n)
        self.kappa, self.nu = min(self.kappa + n, float(CAP)), self.nu + n
        if self.nu > CAP:
            self.scatter, self.nu = self.scatter * (float(CAP) - 4) / (self.nu - 4), float(CAP)
        self.scatter = np.maximum(self.scatter, FLOOR * (self.nu - 4))


def reference(layers, x, n):
    rank = next((rank for rank, layer in enumerate(layers) if layer.matches(x)), None)
    foreground = rank is None or (rank > 0 and layers[rank].confidence() <= 1)
    if not n:
        return foreground
    for layer in layers[:rank]:
        layer.kappa = max(layer.kappa - n, 10)
    if rank is None:
        layers[-1] = Layer.new(x)
    else:
        layers[rank].learn(x, n)
    if rank != 0:
        layers.sort(key=Layer.confidence, reverse=True)
    return foreground


def flat(value, shape=(4, 4)):
    return np.stack([np.full(shape, level, np.uint8) for level in (value, 128, 128)])


@given(st.integers(0, 2**32), st.sampled_from([1.25, 4, 8, 20]), st.integers(1, 300))
def test_the_kernel_agrees_with_the_formulas(seed, n, width):
    random = np.random.default_rng(seed)
    palette = random.integers(20, 235, (4, 3, 1, width))
    turns = np.repeat(random.integers(0, 4, 6), random.integers(1, 12, 6))
    pictures = (palette[turns] + random.normal(0, 3, (len(turns), 3, 1, width))).round().astype(np.uint8)
    model, checked = Layers(pictures[0]), {0, width // 2, width - 1}
    starts = {i: pictures[0, :, 0, i].astype(float) for i in checked}
    pixels = {
        i: [Layer(100, 100, x, FLOOR * 96), *(Layer.new(x) for _ in range(LAYERS - 1))]
        for i, x in starts.items()
    }
    for picture in pictures:
        held = random.random((1, width)) < 0.2
        foreground = model.update(picture, n, held)
        for i, layers in pixels.items():
            assert foreground[0, i] == reference(
                layers, picture[:, 0, i].astype(float), 0 if held[0, i] else n
            )
    for i, layers in pixels.items():
        stored = model.tiles[i // TILE, :, :, i % TILE]
        np.testing.assert_allclose(stored[:, MEANS], [layer.theta for layer in layers], atol=0.01)
        np.testing.assert_allclose(stored[:, 0], [layer.kappa for layer in layers])


def test_after_a_long_time_the_background_still_adapts():
    model, nowhere = Layers(flat(100)), np.zeros((4, 4), bool)
    for _ in range(5000):
        model.update(flat(100), 8, nowhere)
    assert [model.update(flat(200), 8, nowhere).all() for _ in range(8)][::7] == [True, False]


def show(dual, value, seconds, held=False):
    for _ in range(round(seconds / 0.4)):
        dual.update(flat(value), 0.4, np.full((4, 4), held))
    return Pixel(dual.states[0, 0]), round(float(dual.evidence[0, 0]), 1)


def test_a_pixel_goes_through_the_four_states():
    dual = DualForeground(flat(100), ceiling=5)
    assert show(dual, 100, 2) == (Pixel.BACKGROUND, 0)
    assert show(dual, 200, 0.8) == (Pixel.MOVING, 0)
    assert show(dual, 200, 10) == (Pixel.STATIC, 5)
    for value in (20, 250):  # two more things push the ground out of the short-term layers
        show(dual, value, 8)
    assert show(dual, 100, 0.4)[0] == Pixel.UNCOVERED
    assert show(dual, 100, 4) == (Pixel.BACKGROUND, 0)


def test_evidence_counts_seconds_and_holds_while_something_passes():
    dual = DualForeground(flat(100), ceiling=60)
    _, early = show(dual, 200, 4)
    assert show(dual, 20, 0.8) == (Pixel.MOVING, early)
    assert show(dual, 200, 2) == (Pixel.STATIC, round(early + 2, 1))


def test_the_long_term_background_takes_in_only_what_is_not_held():
    free, kept = DualForeground(flat(100), ceiling=5), DualForeground(flat(100), ceiling=5)
    assert show(free, 200, 30)[0] == Pixel.STATIC
    assert show(free, 200, 40)[0] == Pixel.BACKGROUND
    assert show(kept, 200, 200, held=True)[0] == Pixel.STATIC
