"""A user's ONNX model as a method. It is kept in a weights file, with its convention and card."""

import hashlib
import json
from dataclasses import asdict

import numpy as np
import safetensors.numpy

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats, iou, reshaped, sides
from cropping.images.fingerprints import NO_PHOTOS, Fingerprints
from cropping.images.photos import Photo
from cropping.methods.base import Batch, Crop, OneBox, Scorer, best_crops
from cropping.methods.trained import Trained
from cropping.onnx_models.conventions import ModelConvention
from cropping.onnx_models.process import MODEL_ARRAY, ModelProcess
from cropping.onnx_models.proposals import Proposals
from cropping.onnx_models.rehearsal import Rehearsal
from cropping.onnx_models.signatures import Outputs
from cropping.weights.cards import Card
from cropping.weights.files import FORMAT, Weights

MODEL_FORMAT = "1"
_SHAPE_TOLERANCE = 0.03
_RESHAPED = "is given that shape, with the same centre and area as far as the photo allows"


class OnnxModel(Trained):
    """Runs the model in a process of its own, on the CPU."""

    uses_network = False  # so it waits for no GPU
    is_standardised = False
    summary: str  # for the card
    rules: str

    def __init__(self, weights: Weights, device: str | None = None) -> None:
        super().__init__(weights, device)
        if weights.options.get("model_format") != MODEL_FORMAT:
            raise InputError(f"{weights.path} holds a model that a newer release imported")
        try:
            self.convention = ModelConvention(**json.loads(weights.options["convention"]))
            self.outputs = Outputs(*json.loads(weights.options["outputs"]))
        except (KeyError, ValueError, TypeError) as error:
            raise InputError(f"{weights.path} has no convention that can be read") from error
        self.process = ModelProcess(weights.path, is_packed=True)

    @property
    def training_photos(self) -> Fingerprints:
        return NO_PHOTOS

    def identity(self) -> tuple[object, ...]:
        # The options hold the model's hash, which spares reading it.
        return (self.algorithm, self.revision, self.weights.options)

    def proposals(self, photo: Photo) -> Proposals:
        """The model's boxes in the photo's pixels, best first."""
        array = self.convention.array(photo, self.process.signature().photo_input())
        own = Proposals.read(self.process.run(array, self.outputs.names))
        return own.on_photo(self.convention, photo.size)


class OnnxBox(OnnxModel, OneBox):
    kind = "onnx-box"
    summary = "An imported ONNX model that gives one box."
    rules = f"The model is not told of a fixed shape: its box {_RESHAPED}."

    def propose(self, photo: Photo, aspect: float | None) -> Floats:
        return self.proposals(photo).boxes[0]


class OnnxScoredBoxes(OnnxModel, Scorer):
    kind = "onnx-scored-boxes"
    summary = "An imported ONNX model that gives scored boxes, of which the best is its crop."
    rules = (
        "The model is not told of a fixed shape. Its best box of that shape, within"
        f" {_SHAPE_TOLERANCE:.0%}, is used, or else its best box {_RESHAPED}. A box that it did not"
        " propose gets the score of the proposal that overlaps it most."
    )

    def crop_batch(self, batch: Batch, k: int = 1) -> list[list[Crop]]:
        return [self._crops(photo, batch.aspect, k) for photo in batch.photos]

    def compute_scores(self, batch: Batch) -> list[Floats]:
        return list(map(self._nearest_scores, batch.photos, batch.boxes(self.grid)))

    def _crops(self, photo: Photo, aspect: float | None, k: int) -> list[Crop]:
        boxes, scores = self.proposals(photo)
        if not aspect:
            return best_crops(boxes, scores, k)
        widths, heights = sides(boxes).T
        has_shape = np.abs(np.log(widths / heights / aspect)) <= _SHAPE_TOLERANCE
        if has_shape.any():
            boxes, scores = boxes[has_shape], scores[has_shape]
        return [
            Crop(*reshaped(crop.box, aspect, photo.size), crop.score)
            for crop in best_crops(boxes, scores, k)
        ]

    def _nearest_scores(self, photo: Photo, given: Floats) -> Floats:
        """Each box's score. One that meets none of the model's gets the lowest."""
        boxes, scores = self.proposals(photo)
        overlaps = (iou(boxes, box) for box in given)
        return np.array([scores[each.argmax() if each.any() else -1] for each in overlaps])


def architecture(rehearsal: Rehearsal) -> str:
    """What a model is and how it is run, for its card."""
    runner = _runner(rehearsal)
    return f"{runner.summary} {rehearsal.convention} {runner.rules}"


def packed(rehearsal: Rehearsal, title: str, training: str) -> bytes:
    """A weights file that holds the ONNX file as it is, and all that is needed to crop with it."""
    content = rehearsal.path.read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    card = Card(title, f"{architecture(rehearsal)}\n\nSHA-256 of the ONNX file: {digest}", training)
    return safetensors.numpy.save(
        {MODEL_ARRAY: np.frombuffer(content, np.uint8)},
        metadata={
            "cropstudy_format": FORMAT,
            "kind": _runner(rehearsal).kind,
            "card": card.to_json(),
            "model_format": MODEL_FORMAT,
            "sha256": digest,
            "convention": json.dumps(asdict(rehearsal.convention)),
            "outputs": json.dumps(rehearsal.outputs),
        },
    )


def _runner(rehearsal: Rehearsal) -> type[OnnxModel]:
    return OnnxScoredBoxes if rehearsal.gives_several else OnnxBox
