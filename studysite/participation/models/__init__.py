from studysite.participation.models.answers import UncountedAnswer, Vote
from studysite.participation.models.credits import Credit
from studysite.participation.models.visits import Arrival, Bar, Invitation, Look, Place, Visit

__all__ = [
    "Arrival",
    "Bar",
    "Credit",
    "Invitation",
    "Look",
    "Place",
    "UncountedAnswer",
    "Visit",
    "Vote",
]
