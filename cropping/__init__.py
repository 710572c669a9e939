"""Image cropping by the ACS method of Celona et al. 2021: `cropping.load("acs").crop(photo)`."""

from cropping.common.errors import InputError, PhotoError
from cropping.geometry.boxes import Box
from cropping.images.photos import Photo
from cropping.methods.base import Criterion, Crop, Method
from cropping.methods.batches import crop_many
from cropping.methods.box_writing import write_boxes
from cropping.methods.functions import method
from cropping.methods.fusion import Fusion
from cropping.methods.registry import load, names, register
from cropping.weights.cards import Card

__all__ = [
    "Box",
    "Card",
    "Criterion",
    "Crop",
    "Fusion",
    "InputError",
    "Method",
    "Photo",
    "PhotoError",
    "crop_many",
    "load",
    "method",
    "names",
    "register",
    "write_boxes",
]
