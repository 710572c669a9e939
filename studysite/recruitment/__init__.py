"""The ways that participants are recruited. Each is one class, and is named in `SERVICES`."""

from studysite.recruitment.base import Service
from studysite.recruitment.direct import Lab, OpenLink, PersonalLinks
from studysite.recruitment.prolific import Prolific
from studysite.recruitment.sona import Sona

SERVICES: dict[str, type[Service]] = {
    service.name: service for service in (OpenLink, Lab, PersonalLinks, Prolific, Sona)
}
# Of all services together, as a study's form and its file have them.
SETTINGS = {key: field for service in SERVICES.values() for key, field in service.settings.items()}
CODES = tuple(key for service in SERVICES.values() for key in service.codes)
