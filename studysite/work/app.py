"""The Celery app, with all that is needed to send a task."""

from celery import Celery
from django.conf import settings

from studysite.work.models import CPU

# Without Celery's fix-up for Django, which would connect anew and load every view for each worker.
app = Celery("studysite", fixups=[])
app.conf.update(
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    imports=["studysite.work.worker"],
    task_acks_late=True,
    task_default_queue=CPU,
    task_ignore_result=True,  # results are rows
    task_publish_retry=False,  # the reconciler comes round again
    worker_concurrency=2,  # one for a long batch, and one for whatever comes meanwhile
    worker_hijack_root_logger=False,  # Django's handler keeps tokens out of the log
    worker_lost_wait=1,
    worker_prefetch_multiplier=1,
    worker_redirect_stdouts=False,
)
if settings.REDIS_URL:
    from studysite.work.redis_acks import ignore_closed_channels

    ignore_closed_channels()
    app.conf.update(
        broker_url=settings.REDIS_URL,
        broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 2},
        worker_send_task_events=True,  # for Flower
    )
else:
    app.conf.update(
        broker_url="folder://localhost",
        broker_transport="studysite.work.broker:Transport",
        worker_enable_remote_control=False,
    )
