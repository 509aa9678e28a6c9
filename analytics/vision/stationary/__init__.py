"""Left, taken and parked objects, by the dual foregrounds of Porikli, Ivanov and Haga."""

from analytics.vision.stationary.stage import StationaryObjects

__all__ = ["StationaryObjects"]
