"""Jobs that keep themselves going. Each is asked for whenever a control worker starts."""

from analytics.activities import trees
from analytics.analysis.files import job
from analytics.cameras import trust
from analytics.jobs.leases import Work
from analytics.maintenance import retention
from analytics.notifications import delivery, mqtt_state
from analytics.tracks import index

PERIODIC: list[Work] = [
    job.warm_up,
    index.keep,
    trees.schedule,
    delivery.deliver,
    mqtt_state.keep,
    retention.tidy,
    trust.trust_first_certificates,
]


def request_all() -> None:
    for work in PERIODIC:
        work.request()
