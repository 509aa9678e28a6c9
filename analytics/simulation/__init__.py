"""A generated site with known truth, for the demo and the tests."""

from analytics.simulation.actors import Actor, carried, group, runner, scenery, standing, walker
from analytics.simulation.looks import Bag, Car, Pallet, Person, Truck
from analytics.simulation.routes import Route
from analytics.simulation.scene import Scene

__all__ = [
    "Actor", "Bag", "Car", "Pallet", "Person", "Route", "Scene", "Truck",
    "carried", "group", "runner", "scenery", "standing", "walker",
]  # fmt: skip
