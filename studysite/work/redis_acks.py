"""Lets a worker outlive the loss of Redis in mid-task.

Kombu hands that task back, and later acknowledges it, through the channel that it has closed, and
either ends the worker. Neither is needed: the reconciler sends lost tasks again, and a task that
comes twice does nothing.
"""

from kombu.transport import redis


class _QoS(redis.QoS):
    restore_at_shutdown = False

    def ack(self, delivery_tag: str) -> None:
        if not self.channel.closed:
            super().ack(delivery_tag)  # type: ignore[no-untyped-call]

    def reject(self, delivery_tag: str, requeue: bool = False) -> None:
        if not self.channel.closed:
            super().reject(delivery_tag, requeue)  # type: ignore[no-untyped-call]


def ignore_closed_channels() -> None:
    """Makes Kombu's Redis channels in this process do nothing once they are closed."""
    redis.Channel.QoS = _QoS
