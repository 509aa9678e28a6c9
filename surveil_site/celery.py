from celery import Celery
from django.conf import settings

app = Celery(
    "surveil", broker=settings.REDIS_URL or "memory://localhost", include=["analytics.tasks"], fixups=[]
)
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,  # the next sweep sends it again
    broker_transport_options={"socket_timeout": 5} if settings.REDIS_URL else {"polling_interval": 0.05},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    # `worker_disable_prefetch` counts a whole process's tasks, so cameras would stop the other queues.
    worker_prefetch_multiplier=1,
    beat_schedule={
        "sweep": {
            "task": "analytics.tasks.sweep",
            "schedule": 2.0,
            "options": {"queue": "control", "expires": 2},
        }
    },
)
app.set_default()
