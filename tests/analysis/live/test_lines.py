from analytics.simulation import Scene
from analytics.vision.zones import Zone, ZoneKind
from tests.analysis.live.scenes import passers_by
from tests.analysis.live.sessions import Watch, alarms


def test_a_line_raises_its_alarm_while_the_object_is_still_in_view(tmp_path):
    frames = list(Scene(passers_by([11]), seconds=20).frames())  # in the middle at 12.8 s, gone by 15 s
    watch = Watch(tmp_path, zones=[Zone(1, ZoneKind.LINE, "Gate", ((0.5, 0), (0.5, 1)))])

    assert alarms(watch.feed(frames, 0, 14)) == [("crossing", 1, False)]
    assert alarms(watch.feed(frames, 14, 20)) == [("crossing", 1, True)]
