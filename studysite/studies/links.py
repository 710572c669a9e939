"""The addresses at which participants join a study."""

from urllib.parse import urlencode

from studysite.studies.models import Study


def links_by_group(study: Study, start: str, more: str = "") -> dict[str, str]:
    """The link of each group that has places: the study's address, with any `more` query."""
    links = {}
    for group, places in study.planned_places.items():
        query = "&".join(
            filter(None, [group and urlencode({"group": group}), more.removeprefix("?")])
        )
        if places != 0:
            links[group] = f"{start}?{query}" if query else start
    return links
