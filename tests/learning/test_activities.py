from dataclasses import replace

import numpy as np
import pytest

from analytics.core import checkpoint, state
from analytics.learning.activities import Activities
from analytics.learning.anomalies import MIN_ALARM_SCORE, NOTABLE_SCORE, SWERVES
from analytics.learning.codebook import NEAREST, Codebook, distances
from analytics.learning.cooccurrence import cooccurrence
from analytics.learning.paths import Runs, label_codes

ROAD = [(0, 200), (600, 200)]
BUDGET = 1 / 500


@pytest.fixture
def model(street_model):
    return street_model


def names(model, paths):
    return model.names[model.tree.leaves][model.assess(paths).classes]


def one_class_each(classes, labels):
    return len(set(zip(classes, labels, strict=True))) == len(set(classes)) == len(set(labels))


def test_fresh_tracks_fall_into_one_named_class_a_route(model, street):
    tracks, labels = street.traffic(20)
    found = names(model, street.paths(tracks))
    assert one_class_each(found, labels)
    assert dict(zip(labels, found, strict=True)) == {
        "east": "Left to right (large)",
        "west": "Right to left",
        "turning": "Left to bottom",
        "joining": "Top to right",
        "footpath": "Left to right (small)",
    }


def test_classes_are_named_with_their_labels(street):
    routes = {**street.ROUTES, "diagonal": ([(0, 400), (250, 230)], 20, 12)}
    tracks, kinds = street.traffic(30, routes)
    choices = {
        "east": ["car", "car", ""],
        "west": ["car", "bus"],
        "footpath": ["person"],
        "turning": ["car", "person"],
    }
    labels = [street.random.choice(choices.get(kind, [""])) for kind in kinds]
    paths = street.paths(tracks, labels)
    assert dict(zip(kinds, names(Activities.learn(paths), paths), strict=True)) == {
        "east": "Cars, left to right",
        "west": "Vehicles, right to left",
        "footpath": "People, left to right",
        "turning": "Left to bottom",
        "joining": "Top to right",
        "diagonal": "To top right",
    }


def test_many_like_classes_get_short_distinct_names(street):
    lanes = {y: ([(0, y), (600, y)], 100, 40) for y in range(0, 600, 60)}
    paths = street.paths(street.traffic(15, lanes)[0], ["car"] * 150)
    found = set(names(Activities.learn(paths, classes=10), paths))
    assert len(found) == 10
    assert max(map(len, found)) <= 35


def test_a_single_observation_is_classified(model, street):
    tracks, _ = street.traffic(1)
    west, footpath = tracks[1][30:32], tracks[4][30:32]
    assert list(names(model, street.paths([west, footpath]))) == [
        "Right to left",
        "Left to right (small)",
    ]


@pytest.mark.parametrize("speed, size", [(20, 40), (100, 65)], ids=["speed", "size"])
def test_speed_or_size_alone_parts_traffic_on_one_road(street, speed, size):
    tracks, labels = street.traffic(50, {"cars": (ROAD, 100, 40), "others": (ROAD, speed, size)})
    paths = street.paths(tracks)
    assert one_class_each(Activities.learn(paths).assess(paths).classes, labels)


def test_one_route_is_not_split(street):
    tracks, _ = street.traffic(200, {"cars": (ROAD, 100, 40)})
    assert len(Activities.learn(street.paths(tracks)).tree.leaves) == 1


def test_what_a_user_told_apart_is_not_pruned(street):
    tracks, labels = street.traffic(50, {"cars": (ROAD, 100, 40), "vans": (ROAD, 100, 46)})
    for track, label in zip(tracks, labels, strict=True):
        track[:, 3] = 40 if label == "cars" else 46
    paths = street.paths(tracks)
    assert len(Activities.learn(paths).tree.leaves) == 1
    assert one_class_each(Activities.learn(paths, marks=(labels == "vans") * 7).assess(paths).classes, labels)


def test_broken_tracks_are_learned_as_their_whole_routes(street):
    tracks, labels = street.traffic(60, {name: street.ROUTES[name] for name in ("east", "west", "footpath")})
    starts = street.random.integers(0, 36, len(tracks))
    paths = street.paths([track[start : start + 24] for track, start in zip(tracks, starts, strict=True)])
    assert one_class_each(Activities.learn(paths, classes=3).assess(paths).classes, labels)


def test_the_unit_and_origin_of_the_coordinates_do_not_matter(street):
    tracks, labels = street.traffic(20)
    paths = street.paths(tracks)
    paths = replace(paths, t=paths.t + 1.7e9, x=paths.x / 1e6 + 13.4, y=paths.y / 1e6 + 52.5)
    assert one_class_each(Activities.learn(paths).assess(paths).classes, labels)


@pytest.mark.parametrize(
    "corners, speed, size, reason",
    [
        (ROAD[::-1], 100, 40, "Against the usual direction here"),
        ([(0, 60), (600, 60)], 62, 12, "Three times the usual speed here"),
        (ROAD, 20, 12, "Smaller and slower than what usually passes here"),
        ([(0, 380), (250, 330)], 20, 12, "Where almost nothing usually goes"),
        ([(350, 0), (350, 160), (0, 160)], 100, 40, "Joins routes that are rarely taken together"),
    ],
)
def test_an_unusual_path_is_over_the_threshold_and_explained(model, street, corners, speed, size, reason):
    paths = street.paths([street.track(corners, speed, size)])
    assert model.assess(paths).unusual[0] > model.scorer.threshold(BUDGET)
    assert model.reason(paths, 0) == reason


def test_a_long_stop_is_unusual(model, street):
    track = street.track(ROAD, 100, 40)
    track[30:, 0] += 60
    assert model.assess(street.paths([track])).unusual[0] > model.scorer.threshold(BUDGET)
    assert model.reason(street.paths([track]), 0).startswith("Stopped or lingered")


@pytest.mark.parametrize("share", [0.02, 0.002])
def test_fresh_normal_tracks_stay_within_the_budget(model, street, share):
    scores = model.assess(street.paths(street.traffic(400)[0])).unusual
    assert (scores > model.scorer.threshold(share)).mean() <= share


def test_an_unusual_track_in_the_training_set_does_not_make_itself_normal(street):
    paths = street.paths([*street.traffic(25)[0], street.track(ROAD[::-1], 100, 40)])
    model = Activities.learn(paths)
    over = model.assess(paths).unusual > model.scorer.threshold(BUDGET)
    assert np.flatnonzero(over).tolist() == [125]


def scores_of(street, normal, extra, labels=None):
    """Of the extra tracks, when they are in the training set too; and the alarm threshold."""
    paths = street.paths([*normal, *extra], labels)
    model = Activities.learn(paths)
    reasons = {model.reason(paths, index) for index in range(len(normal), len(paths))}
    return model.assess(paths).unusual[len(normal) :], model.scorer.threshold(1e-5), reasons


def test_several_wrong_way_drivers_do_not_vouch_for_one_another(street):
    wrong = [street.track(ROAD[::-1], 100, 40) for _ in range(5)]
    scores, threshold, reasons = scores_of(street, street.traffic(30)[0], wrong)
    assert (scores > threshold).all()
    assert reasons == {"Against the usual direction here"}


def test_unlabelled_people_who_walk_against_the_flow_are_learned_as_labelled_ones_are(street):
    tracks = [street.track(way, 20, 12) for way in [ROAD] * 54 + [ROAD[::-1]] * 10]

    def against(**known):
        paths = replace(street.paths(tracks), **known)
        return Activities.learn(paths).assess(paths).unusual[54:]

    people = against(labels=label_codes(["person"] * 64))
    assert against(upright=np.ones(64)) == pytest.approx(people, abs=0.1)
    assert people.max() < MIN_ALARM_SCORE < against(upright=np.zeros(64)).min()


def test_a_quiet_opposite_direction_is_a_route(street):
    normal, back = (
        [street.track(way, 20, 12) for _ in range(n)] for way, n in [(ROAD, 300), (ROAD[::-1], 30)]
    )
    assert scores_of(street, normal, back)[0].max() < MIN_ALARM_SCORE


@pytest.mark.parametrize(
    "speed, size, label, reason",
    [
        (45, 12, "", "Twice the usual speed here"),
        (20, 40, "", "Larger than what usually passes here"),
        (20, 12, "bicycle", "Bicycles rarely pass here"),
    ],
)
def test_a_rare_kind_is_unusual_although_it_recurs(street, speed, size, label, reason):
    walkers, rare = (
        [street.track(ROAD, *kind) for _ in range(n)] for kind, n in [((20, 12), 200), ((speed, size), 12)]
    )
    scores, threshold, reasons = scores_of(street, walkers, rare, ["person"] * 200 + [label] * 12)
    assert NOTABLE_SCORE < scores.min() <= scores.max() < threshold
    assert reasons == {reason}


def merged(street, track):
    """The box takes in a neighbour for a quarter of the way."""
    track[20:35, 2:] += 14, 40
    return track


def swapped(street, track):
    """The id leaps to a car in the other lane."""
    other = street.track(*street.ROUTES["west"])[20:]
    other[:, 0] += track[29, 0] - other[0, 0] + 0.1
    return np.concatenate([track[:30], other])


@pytest.mark.parametrize("fault", [merged, swapped])
def test_a_fault_of_the_tracker_is_not_unusual(model, street, fault):
    paths = street.paths([fault(street, street.track(ROAD, 100, 40)) for _ in range(10)])
    assert model.assess(paths).unusual.max() < MIN_ALARM_SCORE


def test_doubling_back_is_unusual_unless_another_box_touched_the_track(model, street):
    there_and_back = street.track([(0, 60), (300, 60), (0, 60)], 20, 12)
    beside = there_and_back + np.array([0, 5, 0, 0])
    later = beside + np.array([1000, 0, 0, 0])
    cues = [
        model.scorer.scores(*model._encode(street.paths([there_and_back, other]).with_contacts()))[0, SWERVES]
        for other in (later, beside)
    ]
    assert cues[0] > MIN_ALARM_SCORE and cues[1] < 1


def test_only_the_like_resembles_an_example(model, street):
    example = street.paths([street.track(ROAD[::-1], 100, 40)])
    assert model.resembles(street.paths([street.track(ROAD[::-1], 100, 40)]), example)
    assert not model.resembles(street.paths([street.track(ROAD[::-1], 20, 12)]), example)
    assert not model.resembles(street.paths([street.track([(600, 60), (0, 60)], 100, 40)]), example)


def test_a_stored_model_judges_alike(model, street):
    paths = street.paths(street.traffic(3)[0])
    again = state.load(Activities, checkpoint.loads(checkpoint.dumps(state.save(model))))
    assert again.assess(paths).unusual == pytest.approx(model.assess(paths).unusual, abs=1e-4)
    assert list(names(again, paths)) == list(names(model, paths))


def test_cooccurrence_equals_counting_every_pair():
    observations = np.random.default_rng(0).random((18, 2), np.float32)
    runs, codes = Runs.of([5, 1, 12]), Codebook.learn(observations, 6).encode(observations)
    slow = np.zeros((6, 6))
    for rows in (codes.toarray()[runs[0]], codes.toarray()[runs[2]]):
        pairs = [np.outer(a, b) for i, a in enumerate(rows) for j, b in enumerate(rows) if i != j]
        slow += np.mean(pairs, axis=0) / 2
    assert cooccurrence(codes, runs) == pytest.approx(slow, abs=1e-6)


def test_the_nearest_prototypes_are_those_of_a_full_search():
    random = np.random.default_rng(0)
    prototypes = random.normal(size=(100, 3)).astype(np.float32)
    walk = np.sin(random.normal(0, 0.2, (300, 3)).cumsum(axis=0)).astype(np.float32).repeat(2, axis=0)
    nearest = Codebook(prototypes, 1.0).encode(walk).indices.reshape(len(walk), -1)
    gaps = distances(walk, prototypes)
    assert np.take_along_axis(gaps, nearest, 1) == pytest.approx(np.sort(gaps)[:, :NEAREST], abs=1e-5)


@pytest.mark.parametrize("share", [0, 0.4, 1])
def test_each_run_has_its_own_quantile(share):
    runs, values = Runs.of([1, 6, 2, 30]), np.random.default_rng(0).normal(size=39)
    expected = [np.quantile(values[runs[each]], share, method="nearest") for each in range(len(runs))]
    assert runs.quantile(values, share).tolist() == expected
