"""A model card says what a method really is. It goes wherever the method's name goes."""

import json
from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class Card:
    title: str
    architecture: str
    training: str = "None."
    differences: str = ""
    scores: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Card":
        return cls(**json.loads(text))

    def sections(self) -> dict[str, str]:
        """The card's texts by their headings, without those that are empty."""
        texts = {
            "Architecture": self.architecture,
            "Training": self.training,
            "How it differs from its paper": self.differences,
        }
        return {heading: text for heading, text in texts.items() if text}

    def to_markdown(self, level: int = 1) -> str:
        mark = "#" * level
        parts = [f"{mark} {self.title}"]
        parts += [f"{mark}# {heading}\n\n{text}" for heading, text in self.sections().items()]
        if self.scores:
            lines = "\n".join(f"- {name}: {value}" for name, value in self.scores.items())
            parts.append(f"{mark}# Scores\n\n{lines}")
        return "\n\n".join(parts) + "\n"
