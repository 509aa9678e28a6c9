"""Jobs that keep themselves going. Each is asked for whenever a control worker starts."""

from analytics import analysis
from analytics.jobs import Work

STANDING: list[Work] = [analysis.warm_up]


def request_all() -> None:
    for work in STANDING:
        work.request()
