import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analytics.vision.background import parameters
from analytics.vision.background.mixture import FULL_RATE, STEPS, Mixture

P = parameters.MIXTURE
MIN, NEW, MAX = (P.min_luma, P.min_chroma), (P.new_luma, P.new_chroma), (P.max_luma, P.max_chroma)


class Reference:
    """The rule written plainly: whole weights, and every Gaussian each time, in double precision."""

    def __init__(self, background, gaussians, share):
        self.share, self.pixels = share, np.arange(background[0].size)
        self.means = np.zeros((len(self.pixels), gaussians, 3))
        self.variances = np.full((len(self.pixels), gaussians, 2), NEW, float)
        self.weights = np.zeros((len(self.pixels), gaussians))
        self.means[:, 0], self.weights[:, 0] = background.reshape(3, -1).T, 1

    def update(self, picture, alphas):
        x, ranks = picture.reshape(3, -1).T.astype(float), np.arange(self.weights.shape[1])
        offsets = x[:, None] - self.means
        squares = np.stack([offsets[..., 0] ** 2, (offsets[..., 1:] ** 2).sum(-1)], -1)
        sigmas = np.where(self.weights > 0, np.sqrt((squares / self.variances).max(-1)), np.inf)
        matched = (sigmas < 2.5).any(1)
        match = np.where(matched, (sigmas < 2.5).argmax(1), ranks[-1])
        background = self.weights.cumsum(1) - self.weights <= self.share
        nearest = np.where(background & (ranks <= match[:, None]), sigmas, np.inf).min(1)

        at = self.pixels, match
        self.weights += alphas[:, None] * ((ranks == match[:, None]) - self.weights)
        rho = (alphas / np.maximum(self.weights[at], 1e-30))[:, None]
        self.means[at] += rho * offsets[at]
        self.variances[at] = (self.variances[at] + rho * (squares[at] - self.variances[at])).clip(MIN, MAX)
        new = ~matched & (alphas > 0)
        self.means[new, -1], self.variances[new, -1] = x[new], NEW
        self._promote(np.where(alphas > 0, match, 0))
        return np.minimum(nearest * STEPS, 255).reshape(picture.shape[1:])

    def _promote(self, match):
        for rank in range(self.weights.shape[1] - 1, 0, -1):
            fitness = self.weights / np.sqrt(self.variances[..., 0])
            rising = (match == rank) & (fitness[:, rank] > fitness[:, rank - 1])
            for field in (self.means, self.variances, self.weights):
                field[rising, rank - 1 : rank + 1] = field[rising, rank - 1 : rank + 1][:, ::-1]
            match = match - rising


@given(
    seed=st.integers(0, 1000),
    gaussians=st.integers(3, 5),
    share=st.sampled_from([0.33, 0.71, 0.93]),
    alpha=st.sampled_from([0.004, 0.06, 0.27]),
    width=st.sampled_from([17, 64, 131]),
)
def test_the_kernel_agrees_with_the_plain_rule(seed, gaussians, share, alpha, width):
    random = np.random.default_rng(seed)
    looks = random.integers(30, 220, (6, 3, 17, width))
    fast, plain = Mixture(looks[0].astype(np.uint8), gaussians, share), Reference(looks[0], gaussians, share)
    agreeing = np.ones((17, width), bool)
    for frame in range(24):
        chosen = random.choice(6, (1, 1, 17, width), p=[0.5, 0.25, 0.1, 0.05, 0.05, 0.05])
        picture = (np.take_along_axis(looks, chosen, 0)[0] + random.normal(0, 2, looks[0].shape)).astype(
            np.uint8
        )
        rates = random.choice(np.array([0, 40, FULL_RATE, FULL_RATE], np.uint8), (17, width))
        rate = alpha if frame % 4 else 0.0
        expected = plain.update(picture, rate * rates.ravel() / FULL_RATE)
        agreeing &= abs(fast.update(picture, rate, rates) + 0.5 - expected) < 0.6
    # Rounding may tip a tie at a pixel, after which its two histories part.
    assert agreeing.mean() > 0.99
    assert abs(fast.background() - plain.means[:, 0].T.reshape(looks[0].shape))[:, agreeing].max() < 0.6


def grey(level):
    return np.full((3, 8, 8), [[[level]], [[128]], [[128]]], np.uint8)


def differs(model, level, alpha=0.05, rates=FULL_RATE):
    return model.update(grey(level), alpha, np.full((8, 8), rates, np.uint8)).min() >= 2.5 * STEPS


def test_a_pixel_with_two_looks_learns_both_but_no_third():
    model = Mixture(grey(60), 3, 0.7)
    for frame in range(60):
        differs(model, 180 if frame % 2 else 60)
    assert [differs(model, level) for level in (60, 180, 120)] == [False, False, True]


def test_a_lasting_change_becomes_background_unless_its_rate_is_zero():
    free, held = Mixture(grey(60), 3, 0.7), Mixture(grey(60), 3, 0.7)
    assert [differs(free, 180) for _ in range(10)] == [True] * 7 + [False] * 3
    assert all(differs(held, 180, rates=0) for _ in range(100))


def test_a_noiseless_scene_still_allows_for_a_keyframe():
    model = Mixture(grey(60), 3, 0.7)
    for _ in range(500):
        differs(model, 60)
    assert not differs(model, 66)


def test_an_edited_parameter_reaches_a_kernel_that_is_already_compiled(monkeypatch):
    before = Mixture(grey(60), 3, 0.7)
    assert differs(before, 90, alpha=0.2) and before.background()[0].max() == 60
    monkeypatch.setattr(parameters, "MIXTURE", P._replace(match=np.float32(5)))
    after = Mixture(grey(60), 3, 0.7)
    assert differs(after, 90, alpha=0.2) and after.background()[0].min() == 66
