"""Reads a dataset from a folder, telling its layout by the files that it holds."""

from contextlib import suppress
from pathlib import Path

from cropping.common.errors import InputError, PhotoError
from cropping.datasets import own, published
from cropping.datasets.samples import TEST, TRAIN, Dataset, Sample
from cropping.geometry.boxes import box_fault, clip_slight_overruns, overruns
from cropping.images.photos import Photo
from cropping.images.sources import PhotoFolder

__all__ = ["TEST", "TRAIN", "Dataset", "NoDatasetError", "Sample", "read_dataset"]

MAX_DATASET_FILES = 1_000_000  # AVA has 255,000


class NoDatasetError(InputError):
    """There is no dataset at that path, not even a damaged one."""


def read_dataset(
    source: Path, images: Path | None = None, with_photos: bool = True, split: str = "all"
) -> Dataset:
    """Reads a dataset's folder, or one table of crops whose photos are beside it.

    Photos that can't be used are left out, and named in the dataset's `skipped`.
    """
    if not source.exists():
        raise NoDatasetError(f"there is no folder or file {source}")
    photos = PhotoFolder(
        images or (source if source.is_dir() else source.parent), MAX_DATASET_FILES
    )
    layout = None
    if source.is_file():
        dataset = own.read_files(source.name, source)
    else:
        files = PhotoFolder(source, MAX_DATASET_FILES).files if images else photos.files
        dataset, layout = _read_folder(source, files)
    placeholders = _placeholders(dataset, photos) if layout is published.FCDB else set()
    dataset.samples = dataset.split(split)
    if not with_photos and not any(sample.name in photos for sample in dataset.samples):
        return dataset
    for sample in dataset.samples:
        try:
            _attach_photo(sample, photos, layout)
            if sample.name in placeholders:
                raise PhotoError("the same file as another Flickr photo, so a placeholder")
        except PhotoError as error:
            dataset.skipped[sample.name] = str(error)
            dataset.unusable.append(sample)
    dataset.samples = [sample for sample in dataset.samples if sample.name not in dataset.skipped]
    if not dataset.samples:
        causes = "".join(f"; {name}: {cause}" for name, cause in list(dataset.skipped.items())[:1])
        where = "" if split == "all" else f" in its {split} split"
        raise InputError(f"{source.name} has no photo that can be used{where}{causes}")
    return dataset


def _read_folder(folder: Path, files: published.Files) -> tuple[Dataset, published.Layout | None]:
    crops, pairs, people, about = (
        next(iter(published.matching(files, name)), None) for name in own.FILES
    )
    if crops or pairs:
        return own.read_files(folder.resolve().name, crops, pairs, people, about), None
    for layout in published.LAYOUTS:
        if published.matching(files, layout.marker):
            try:
                samples = list(layout.read(files))
            except InputError:
                raise
            except (ValueError, LookupError, TypeError) as error:
                raise InputError(
                    f"the folder has files named like those of {layout.title},"
                    " but one of them is damaged or laid out differently"
                ) from error
            return Dataset(layout.title, samples, same_annotators=layout is published.ICDB), layout
    names = ", ".join(dict.fromkeys(layout.title.split()[0] for layout in published.LAYOUTS))
    raise NoDatasetError(f"the folder holds no crops.csv, and is not laid out like any of {names}")


def _placeholders(dataset: Dataset, photos: PhotoFolder) -> set[str]:
    """FCDB's placeholders, looked for in every split since one may have only a single copy."""
    paths = {}
    for sample in dataset.samples:
        with suppress(PhotoError):
            paths[sample.name] = photos.find(sample.name)
    return published.fcdb_placeholders(paths)


def _attach_photo(sample: Sample, photos: PhotoFolder, layout: published.Layout | None) -> None:
    """Gives a sample its file and size, and clips its boxes, or says why it can't be used."""
    if sample.name not in photos:
        raise PhotoError("no such photo in the dataset's folder")
    sample.path = photos.find(sample.name)
    photo = Photo(sample.path)
    sample.size, sample.orientation = photo.size, photo.orientation
    if layout is published.FCDB and photo.format == "PNG" and sample.path.suffix != ".png":
        raise PhotoError("Flickr's placeholder for a photo that has been removed")
    for kind in ("crops", "rated", "pairs", "people"):
        boxes = clip_slight_overruns(getattr(sample, kind), photo.size)
        setattr(sample, kind, boxes)
        for box in boxes.reshape(-1, 4):
            if not (fault := box_fault(box, photo.size)):
                continue
            if layout or overruns(box, photo.size):
                raise PhotoError(fault)
            # Widths for corners, or fractions for pixels, put the table's other rows in doubt too.
            raise InputError(f"{sample.name}: {fault}")
