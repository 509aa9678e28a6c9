"""Jobs that keep themselves going. Each is asked for whenever a control worker starts."""

from analytics import analysis, trees
from analytics.jobs import Work
from analytics.questions import ledger

STANDING: list[Work] = [analysis.warm_up, ledger.keep, trees.schedule]


def request_all() -> None:
    for work in STANDING:
        work.request()
