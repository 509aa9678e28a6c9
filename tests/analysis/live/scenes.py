from analytics.simulation import Bag, Route, Scene, carried, walker


def passers_by(times):
    return [walker(Route.across(0.5, t=t, speed=0.3), seed=1) for t in times]


def bag_left(at, seconds, passing=(), fetched=None):
    """Someone crosses, and leaves a bag in the middle at that time."""
    owner = walker(Route.across(0.85, t=at - 2, speed=0.27), seed=2)
    finder = fetched and walker(Route.across(0.85, t=fetched - 2, speed=0.27), seed=3)
    bag = carried(Bag(), owner, left=at, then=finder, fetched=fetched)
    return Scene([owner, bag, *filter(None, [finder]), *passers_by(passing)], seconds=seconds)
