"""A worker's part, step by step in this process, with the real broker and Celery's tasks."""

from typing import NamedTuple

from django.db.models.functions import Now

from studysite.work.models import Worker
from studysite.work.reconciler import reconcile
from studysite.work.worker import app


class Task(NamedTuple):
    name: str
    id: str
    ids: list[int]

    def run(self):
        return app.tasks[self.name].apply([self.ids], task_id=self.id)


def listening(queue, name=None):
    """Lists a worker of that queue, which starts empty."""
    take(queue)
    return Worker.objects.create(
        name=name or queue, device="cpu", queues=[queue], processes=2, last_seen=Now()
    )


def take(queue):
    """Takes all the tasks out of a queue, in the order that a worker would get them."""
    tasks = []
    with app.connection_for_read() as broker:
        while message := broker.default_channel.basic_get(queue, no_ack=True):
            (ids,), _, _ = message.decode()
            tasks.append(Task(message.headers["task"], message.headers["id"], ids))
    return tasks


def serve(queue):
    """Runs that queue's tasks until none is left."""
    reconcile()
    while tasks := take(queue):
        for task in tasks:
            task.run()
