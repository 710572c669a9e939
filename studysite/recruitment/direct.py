"""Recruiting without another site: an open link, a lab, and personal links."""

from studysite.recruitment.base import Service


class OpenLink(Service):
    name = "link"
    title = "Anyone with the link"
    recruited = "through an open link"
    is_open_to_anyone = True


class Lab(Service):
    name = "lab"
    title = "A lab: people take turns at one computer"
    recruited = "in a lab"
    shares_computer = True


class PersonalLinks(Service):
    name = "personal"
    title = "Personal one-use links"
    recruited = "through personal links"
    id_parameter = "INVITE"
    uses_invitations = True
