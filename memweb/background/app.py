"""The Celery application."""

import os
from functools import cache

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError

from memories.errors import MemwebError
from memweb.background import broker

# Celery lets these override its configuration, and they would be meant for some other program.
for foreign in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[foreign]

app = Celery("memweb", fixups=[], include=["memweb.background.tasks"])
app.conf.update(
    **broker.celery_settings(),
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_default_queue=broker.QUEUE,
    task_ignore_result=True,
    worker_enable_remote_control=False,
    # At its limit, Celery's blocking loop pauses for two seconds. A worker always has a thread free anyway.
    worker_prefetch_multiplier=0,
    beat_schedule={
        "tick": {
            "task": "memweb.tick",
            "schedule": settings.MEMWEB_TICK_SECONDS,
            # Ticks that piled up while no worker ran are dropped.
            "options": {"expires": 2 * settings.MEMWEB_TICK_SECONDS + 2},
        }
    },
)
app.set_default()


@cache
def prepare_broker() -> None:
    if not settings.MEMWEB_BROKER_URL:
        broker.install_queue()
        return
    with app.connection_for_write() as link:
        try:
            link.ensure_connection(max_retries=0)
        except OperationalError as error:
            raise MemwebError(f"Cannot reach the broker: {error}", ["Check MEMWEB_BROKER_URL."]) from None
