"""How numbers and Markdown are written on pages."""

from functools import lru_cache
from typing import Any

from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from studysite.stats import wording

register = template.Library()
register.filter("percent", wording.percent)
register.filter("points", wording.points)
register.filter("p_value", wording.p_value)
register.filter("decimal", wording.decimal)

# Without HTML and images, a text can neither run code nor call on another site.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image")


@register.filter
@lru_cache(maxsize=64)
def markdown(text: str) -> SafeString:
    return mark_safe(_MARKDOWN.render(text))


@register.filter
def choices_and_ties(result: Any) -> str:
    return wording.choices_and_ties(result.choices, result.ties, result.measure.answer_noun)


@register.filter
def plain(value: object) -> str:
    """A setting's value as text, with commas between a list's items."""
    if isinstance(value, dict):
        return f"({', '.join(f'{key} = {plain(item)}' for key, item in value.items())})"
    return ", ".join(map(plain, value)) if isinstance(value, list) else str(value)
