"""Where participants come from, and the codes that they take back."""

import secrets

from django.db import models

from studysite.recruitment import SERVICES
from studysite.recruitment.base import Service
from studysite.recruitment.direct import OpenLink

EXIT_CODES = ("completion_code", "screened_out_code", "no_consent_code")


def new_key() -> str:
    return secrets.token_hex(32)


class RecruitmentSettings(models.Model):
    recruitment = models.CharField(max_length=40, default=OpenLink.name)  # a key of `SERVICES`
    service_settings = models.JSONField(default=dict)  # by the keys that the services declare
    completion_code = models.SlugField(
        blank=True,
        db_index=False,
        help_text="Shown at the end. For Prolific, copy the codes from your study there.",
    )
    screened_out_code = models.SlugField(blank=True, db_index=False)
    no_consent_code = models.SlugField(blank=True, db_index=False)
    exclude_studies = models.ManyToManyField(
        "self",
        blank=True,
        verbose_name="Keep participants apart from",
        help_text="Nobody can take part in both.",
    )
    bar_key = models.CharField(max_length=64, default=new_key)  # of the hashes in `Bar`

    class Meta:
        abstract = True

    @property
    def service(self) -> Service:
        return SERVICES[self.recruitment](self.service_settings)
