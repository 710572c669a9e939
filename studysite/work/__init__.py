"""Background work: Celery runs it, and the database knows what is missing.

A piece of work is a pending row of a `Leased` model. An app declares each kind in its `tasks`
module, and that makes a Celery task of that name, which takes the ids of a batch of rows:

    def fit_weights(lease: Lease[Fit]) -> None:
        (fit,) = lease.rows
        lease.finish(fit, result=...)  # stores nothing if the row was cancelled or sent again

    declare(Job(name="results.fit_weights", title="Fitting weights to votes", number=40,
                rows=lambda: Fit.objects.order_by("pk"), run=fit_weights, owner="study__slug"))

`jobs.Job` explains the fields. `priority=INTERACTIVE` is for work that someone is watching a page
for, and `is_long=True` for work that can take many minutes.

| To | Use |
|---|---|
| ask for work | save a pending row, and call `reconciler.send_soon()` |
| ask again, voiding any task under way | update the row with `leases.UNTRIED`, and do the same |
| store a result, fail or wait | `leases.Lease`; an exception fails the row, unless it will pass |
| wait in a command, which works itself if no worker can | `waiting.wait_for` |

A task's way: `reconciler` sends it through `app` to Redis or the embedded `broker`, and a `worker`
takes it and hands it to `running`.
"""
