"""Configures Celery and sends its messages, each of which holds only a job ID."""

import logging
from contextlib import suppress
from functools import cache

from celery import Celery
from django.conf import settings
from filelock import FileLock
from kombu.exceptions import OperationalError

from clinreview.jobs.models import Queue

TASK_NAME = "run_job"  # registered by `clinreview.jobs.worker`
IS_EMBEDDED = settings.BROKER_URL.startswith("sqla")
if IS_EMBEDDED:
    from kombu.transport.sqlalchemy import Transport

    Transport.polling_interval = 0.1  # kombu would pass a transport option on to SQLAlchemy, which rejects it

app = Celery("clinreview", broker=settings.BROKER_URL, fixups=[])
app.conf.update(
    task_ignore_result=True,
    result_backend_thread_safe=True,  # otherwise each thread's first message searches all installed packages for one
    # No prefetch limit: a solo worker fetches nothing while it is busy. With a limit, an acknowledgement that is lost
    # when Redis restarts would occupy a prefetch slot permanently.
    worker_prefetch_multiplier=0,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"max_retries": 1}
    | ({} if IS_EMBEDDED else {"socket_connect_timeout": 3, "socket_timeout": 10}),
    task_publish_retry=False,
)


def get_broker_queue_name(queue: str) -> str:
    return app.conf.task_default_queue if queue == Queue.DEFAULT else str(queue)


def send_job(job_id: int, queue: str) -> None:
    """Publish a message for `job_id` on `queue`. Log a warning if the broker is unreachable."""
    try:
        declare_queues()
        app.send_task(TASK_NAME, args=[job_id], queue=get_broker_queue_name(queue), ignore_result=True)
    except _get_broker_errors():
        logging.getLogger(__name__).warning("The broker is unreachable; job %s will be sent again.", job_id)


def prepare_sending() -> None:
    """Load the modules that `send_job` needs, and open its pooled connection if the broker is reachable."""
    with suppress(*_get_broker_errors()):
        app.AsyncResult("")  # loads the result backend, although it is disabled
        declare_queues()
        with app.producer_or_acquire() as producer:
            producer.connection.connect()


@cache
def declare_queues() -> None:
    """Create the embedded broker's queues under a lock, so that concurrent processes do not both create them."""
    if IS_EMBEDDED:
        with FileLock(settings.HOME / "setup.lock"), app.connection_for_write() as connection:
            for queue in Queue:
                connection.default_channel.queue_declare(get_broker_queue_name(queue))


def delete_delivered_messages() -> None:
    """Delete the delivered messages of the embedded broker, which would otherwise keep them forever."""
    if IS_EMBEDDED:
        declare_queues()
        with app.connection_for_write() as connection:
            channel = connection.default_channel
            channel.session.query(channel.message_cls).filter_by(visible=False).delete()
            channel.session.commit()


def _get_broker_errors() -> tuple[type[Exception], ...]:
    """Return the exception types that mean that the broker is unreachable."""
    return OperationalError, OSError, *app.connection_for_write().connection_errors
