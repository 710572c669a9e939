"""Gives every tab of a study its phase, whichever view it has."""

from django import template

from studysite.participation.phases import phase_of

register = template.Library()
register.simple_tag(phase_of, name="phase_of")
