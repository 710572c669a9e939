"""What a study of each task is called, unless the researcher names it."""

from django.utils.translation import gettext_noop

DEFAULT_TITLES = {
    "choose": gettext_noop("Which crop is best?"),
    "rank": gettext_noop("Put the crops in order"),
    "rate": gettext_noop("How good are these crops?"),
    "draw": gettext_noop("How would you crop these photos?"),
}
