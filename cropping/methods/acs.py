"""The paper's three criteria and their fusions, by name."""

import json
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from cropping.common.errors import InputError
from cropping.common.writing import replacing
from cropping.methods.fusion import Fusion
from cropping.methods.network import NetworkScorer
from cropping.methods.registry import Loader, register, register_trained

CRITERIA = ("aesthetic", "composition", "semantic")
WEIGHTED = "acs-weighted"
FUSIONS = {
    "acs": ("ACS", "mean", CRITERIA),
    "acs-min": ("ACS (minimum)", "min", CRITERIA),
    "acs-max": ("ACS (maximum)", "max", CRITERIA),
    WEIGHTED: ("ACS (weighted)", "mean", CRITERIA),
    "ac": ("AC", "mean", ("aesthetic", "composition")),
    "cs": ("CS", "mean", ("composition", "semantic")),
    "as": ("AS", "mean", ("aesthetic", "semantic")),
}
FIT_FILE = "fusion.json"


@dataclass
class FusionFit:
    """What `cropstudy train fusion` found, and for which weights files."""

    digests: dict[str, str] = field(default_factory=dict)
    weights: list[float] = field(default_factory=list)
    scores: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "FusionFit":
        path = folder / FIT_FILE
        return cls(**json.loads(path.read_bytes())) if path.exists() else cls()

    def write(self, folder: Path) -> None:
        with replacing(folder / FIT_FILE) as file:
            file.write(f"{json.dumps(asdict(self), indent=2)}\n".encode())


def _fusion(name: str, loader: Loader) -> Fusion:
    """Builds one of `FUSIONS`. Its scores go on its card only if they are of these weights."""
    title, rule, criteria = FUSIONS[name]
    components = [loader.scorer(criterion) for criterion in criteria]
    fit = FusionFit.read(loader.weights)
    is_current = all(
        isinstance(component, NetworkScorer)
        and fit.digests.get(component.name) == component.weights.digest
        for component in components
    )
    if name == WEIGHTED and not is_current:
        raise InputError(
            f"{name} has not been fitted to these weights; run `cropstudy train fusion`"
        )
    return Fusion(
        components,
        rule,
        weights=fit.weights if name == WEIGHTED else None,
        title=title,
        scores=fit.scores.get(name) if is_current else None,
    )


register_trained(*CRITERIA)
for _name in FUSIONS:
    register(_name)(partial(_fusion, _name))
