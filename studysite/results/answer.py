"""What the dashboard leads with: the verdict's answer, and the figure that bears it out."""

from dataclasses import dataclass

from studysite.results.reports import captions, figures
from studysite.stats.estimation.analysis import Analysis


@dataclass
class Answer:
    analysis: Analysis

    @property
    def lead(self) -> str:
        """The verdict's first sentence. A full stop within a name or a label ends none."""
        rules, masked = self.analysis.rules, self._verdict
        for name in (*rules.titles.values(), *rules.scale):
            if "." in name:
                masked = masked.replace(name, "_" * len(name))
        return self._verdict[: masked.find(". ") + 1] or self._verdict

    @property
    def rest(self) -> str:
        return self._verdict.removeprefix(self.lead).strip()

    @property
    def figure(self) -> str:
        """The pairs if the study asked about certain ones or has no fair means; else the means."""
        analysis, names = self.analysis, figures.names(self.analysis)
        asks_about_pairs = analysis.planned and (analysis.rules.primary or analysis.stages)
        best = "head-to-head" if asks_about_pairs or "shares" not in names else "shares"
        return best if best in names else ""

    @property
    def _verdict(self) -> str:
        return self.analysis.overall.verdict.removeprefix(captions.SIMULATED).strip()
