"""What the planner is asked, in plain values that can be stored for a worker."""

from typing import Any, TypedDict


class Question(TypedDict):
    settings: dict[str, Any]  # the study's fields that bear on its design
    image_sets: list[int]
    methods: list[str]
    gap: float | None  # in the units that the plan writes it in
    hourly_rate: float
    pilot: int | None  # the study whose tastes are assumed
