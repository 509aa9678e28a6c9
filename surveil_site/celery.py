from celery import Celery
from django.conf import settings


def make_app() -> Celery:
    """Each worker needs its own: an app holds one choice of queues, which it reads again on reconnecting."""
    broker = settings.REDIS_URL or "memory://localhost"
    made = Celery("surveil", broker=broker, include=["analytics.tasks"], fixups=[], set_as_current=False)
    on_redis = {"socket_timeout": 5, "global_keyprefix": f"{settings.REDIS_PREFIX}:"}
    made.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,  # the next sweep sends it again
        broker_transport_options=on_redis if settings.REDIS_URL else {"polling_interval": 0.05},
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
    return made


app = make_app()
app.set_default()
