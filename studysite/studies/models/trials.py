"""What a visit's trials are: their task, their photos and their options."""

from django.db import models

from studysite.studies.models import fields

MAX_OPTIONS = 9


class TrialSettings(models.Model):
    photos_per_visit = fields.count(
        "Photos a visit",
        100,
        1,
        2000,
        "With more photos than this, visits rotate through them, which finds gaps with far"
        " fewer trials.",
    )
    shared_photos = fields.count(
        "Photos for everyone",
        2,
        0,
        2000,
        "When visits rotate, these measure agreement. Each costs a little power.",
    )
    options_per_trial = fields.count(
        "Options a trial",
        None,
        2,
        MAX_OPTIONS,
        "Empty for all methods. Use 2 for your method against each rival: similar crops can't"
        " split votes there.",
    )
    practice_trials = fields.count("Practice trials", 0, 0, 10)
    break_every = fields.count("Trials between breaks", 50, 0, 2000, "0 for no breaks.")
    task_settings = models.JSONField(default=dict)  # by the keys that the tasks declare

    class Meta:
        abstract = True

    @property
    def photos_for_everyone(self) -> int:
        return int(min(self.shared_photos, self.photos_per_visit // 4))
