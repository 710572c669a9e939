from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from studysite.accounts.access import admin_only
from studysite.accounts.actions import Done
from studysite.work import queues
from studysite.work.models import PENDING, Worker


@admin_only
def status(request: HttpRequest) -> HttpResponse:
    workers, all_queues = list(Worker.objects.alive().order_by("name")), queues.queues()
    waiting = sum(queue.counts.get(PENDING, 0) for queue in all_queues)
    rate = sum(worker.rate for worker in workers)
    context = {
        "workers": [(worker, queues.in_hand(worker)) for worker in workers],
        "queues": all_queues,
        "waiting": waiting,
        "minutes": waiting / rate / 60 if rate else None,
    }
    return render(request, "work/status.html", context)


@admin_only
@require_POST
def change_queue(request: HttpRequest, number: int) -> HttpResponse:
    action = next((action for action in queues.ACTIONS if action in request.POST), queues.RETRY)
    row, owner = request.POST.get("row", ""), request.POST.get("owner", "")
    outcome = queues.change_queue(number, action, int(row) if row.isdecimal() else None, owner)
    return Done(request, outcome, "status")
