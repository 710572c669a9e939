"""Each photo with its options and their votes."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count

from studysite.crops.catalogue import SOURCE
from studysite.participation.models import Vote
from studysite.participation.standings import standings
from studysite.stats.tables.table import TIE, VOTE
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL

DISAGREEMENT, NAME = "disagreement", "name"


@dataclass
class PhotoVotes:
    choices: int
    ties: int  # trials that were skipped, because the crops on offer were all one
    wins: Counter[str]  # by method, with full credit
    shown: Counter[str]
    disagreement: float  # the chance that two of its choices differ

    def rate(self, method: str) -> float | None:
        return self.wins[method] / self.shown[method] if self.shown[method] else None


def orders(study: Study) -> dict[str, str]:
    source = {f"wins:{SOURCE}": "Where the source wins"} if SOURCE in study.titles else {}
    loses = {f"loses:{name}": f"Where {title} loses" for name, title in study.titles.items()}
    return {DISAGREEMENT: "Most disagreement", **source, **loses, NAME: "By name"}


def ranked_photos(study: Study, order: str) -> list[tuple[int, PhotoVotes]]:
    counting = {visit for visit, standing in standings(study).items() if standing.counts}
    others = set(study.visits.values_list("pk", flat=True)) - counting
    votes = Vote.objects.filter(visit__study=study, kind=VOTE).exclude(visit__in=others)
    skipped = Vote.objects.filter(visit__study=study, kind=TIE).exclude(visit__in=others)
    ties = dict(skipped.values_list("stimulus").annotate(Count("pk")))
    picks: dict[int, Counter[str]] = defaultdict(Counter)
    offers: dict[int, Counter[str]] = defaultdict(Counter)
    for stimulus, chosen, count in votes.values_list("stimulus", "chosen").annotate(Count("pk")):
        picks[stimulus][chosen] = count
    if study.trial_size < len(study.methods):
        for stimulus, shown, count in votes.values_list("stimulus", "shown").annotate(Count("pk")):
            offers[stimulus][shown.replace("|", "+")] += count
    everyone = "+".join(study.titles)
    photos = []
    for pk in study.stimuli.filter(role=TRIAL).order_by("name").values_list("pk", flat=True):
        total = picks[pk].total()
        alike = sum(count * (count - 1) for count in picks[pk].values())
        disagreement = 1 - alike / (total * (total - 1)) if total > 1 else 0
        shown = _by_method(offers[pk] or Counter({everyone: total}))
        wins = _by_method(picks[pk])
        photos.append((pk, PhotoVotes(total, ties.get(pk, 0), wins, shown, disagreement)))
    way, _, method = order.partition(":")

    def rank(entry: tuple[int, PhotoVotes]) -> tuple[float, int]:
        photo = entry[1]
        if not method:
            return -photo.disagreement, -photo.choices
        rate = photo.rate(method)
        return 2 if rate is None else rate if way == "loses" else -rate, -photo.shown[method]

    return photos if order == NAME else sorted(photos, key=rank)


def _by_method(options: Counter[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for option, count in options.items():
        for method in option.split("+"):
            counts[method] += count
    return counts
