"""What participants read and are asked around the trials, and on which screens."""

from django.conf import settings
from django.db import models

from studysite.studies.models import fields


class PageSettings(models.Model):
    title = models.CharField(max_length=200, help_text="Participants see it, so name no method.")
    language = models.CharField(max_length=10, default="en", choices=settings.LANGUAGES)
    contact = models.CharField(
        "Contact for participants",
        max_length=200,
        blank=True,
        help_text="A name and an e-mail address. It is shown with the consent, and at the end.",
    )
    consent = fields.text("Markdown. Empty for a default text. Add your ethics approval.")
    instructions = fields.text("Markdown. Empty for a default text.")
    debrief = fields.text("Markdown, shown at the end. Empty for a default text.")
    ask_background = fields.switch("Ask for age band and experience with photography")
    ask_comments = fields.switch("Ask for comments at the end")
    questions = models.JSONField(default=list, blank=True)
    min_window_width = fields.count(
        "Least window width", 0, 0, 4000, "In CSS pixels. 0 lets phones in."
    )
    min_window_height = fields.count("Least window height", 0, 0, 4000)

    class Meta:
        abstract = True

    @property
    def screens(self) -> bool:
        """Whether an answer can end a visit before its trials."""
        return any(asked.get("screen_out") or asked.get("let_in") for asked in self.questions)
