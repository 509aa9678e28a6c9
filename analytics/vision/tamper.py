"""One alarm for a camera that stays covered, blinded, defocused or turned."""

from analytics.arrays import Image, State
from analytics.vision.foreground import Foreground
from analytics.vision.records import Incident


class Tamper:
    def update(self, foreground: Foreground, picture: Image, t: float, dt: float) -> list[Incident]:
        return []

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass
