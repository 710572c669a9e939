"""The shape of the network that weights were trained in. Each file records it."""

import json
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Architecture:
    backbone: str  # timm's name for it, without the tag of its pretrained weights
    preview_side: int  # the short side, in pixels, at which it sees a whole photo
    channels: tuple[int, int, int, int]  # of the fine, middle, deep and coarse features

    def to_json(self) -> str:
        return json.dumps(asdict(self))


# Files that record no architecture have this one, whatever later releases train.
MOBILENET_V2 = Architecture("mobilenetv2_100", 256, (32, 96, 160, 320))
