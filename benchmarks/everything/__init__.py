"""Times every page, API file, command and Python call, at the usual size and at ten times that.

The usual size is 100 photos and 40 people. Arguments give other multiples of it, like `1 100`.
TASK is the study's task. KEEP names a folder that keeps the installations, so that a later run
skips making them. PROFILE names a folder that gets a profile of each step, which slows it.
"""
