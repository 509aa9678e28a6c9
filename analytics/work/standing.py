"""Jobs that keep themselves going. Each is asked for whenever a control worker starts."""

from analytics.ingest import analysis
from analytics.knowledge import trees
from analytics.notifications import courier, presence
from analytics.questions import ledger
from analytics.upkeep import retention
from analytics.work.jobs import Work

STANDING: list[Work] = [
    analysis.warm_up,
    ledger.keep,
    trees.schedule,
    courier.deliver,
    presence.keep,
    retention.tidy,
]


def request_all() -> None:
    for work in STANDING:
        work.request()
