"""Automatic metrics beside the votes."""

from dataclasses import dataclass

from studysite.stats.estimation.result import Result
from studysite.stats.estimation.rules import Rules
from studysite.stats.tables.photo_tables import PhotoTables
from studysite.stats.tables.votes import Votes


@dataclass
class Metrics:
    pass


def metrics_of(votes: Votes, tables: PhotoTables, overall: Result, rules: Rules) -> Metrics | None:
    return None
