"""The command that makes a method of an ONNX model."""

from collections.abc import Sequence
from pathlib import Path

import click

from studysite.commands.importing import image_sets_named
from studysite.commands.output import FILE, PATH, note


@click.command("import_model")
@click.argument("file", metavar="FILE.onnx", type=FILE)
@click.option(
    "--name", required=True, help="The method's name. One that exists gets a new version."
)
@click.option(
    "--size", default="", help="Its input: WxH, short:N or long:N. Default: the model's own."
)
@click.option(
    "--layout",
    required=True,
    help="A box's numbers: x1,y1,x2,y2 or x,y,w,h or y1,x1,y2,x2 or y,x,h,w or cx,cy,w,h.",
)
@click.option(
    "--units",
    required=True,
    type=click.Choice(["pixels", "fractions"], case_sensitive=False),
    help="Of the model's input.",
)
@click.option(
    "--scaling",
    type=click.Choice(["imagenet", "0-1", "-1..1", "0-255"], case_sensitive=False),
    help="Of the input's values. Default: imagenet, or 0-255 for uint8.",
)
@click.option("--bgr", is_flag=True, help="The model takes blue first, as OpenCV gives it.")
@click.option(
    "--fit",
    type=click.Choice(["stretch", "pad", "pad-corner"], case_sensitive=False),
    default="stretch",
    help="How a photo is brought to WxH.",
)
@click.option("--title", default="", help="The method's name in figures and tables.")
@click.option("--description", default="", help="What it is and was trained on, for its card.")
@click.option("--set", "sets", multiple=True, help="An image set to try it on. Default: all.")
@click.option("--preview", type=PATH, default="boxes-preview.jpg", help="Where to draw some boxes.")
@click.option("--yes", is_flag=True, help="Import without the preview and the question.")
def import_model(
    file: Path,
    name: str,
    size: str,
    layout: str,
    units: str,
    scaling: str | None,
    bgr: bool,
    fit: str,
    title: str,
    description: str,
    sets: Sequence[str],
    preview: Path,
    yes: bool,
) -> None:
    """Add a method from an ONNX model that gives boxes."""
    from cropping.geometry.layouts import layout_named
    from cropping.onnx_models.conventions import ModelConvention, size_named

    layout = layout_named(layout) or layout
    stated = ModelConvention(layout, units, size_named(size), scaling or "", fit, bgr)
    image_sets = image_sets_named(sets, create=True)
    from studysite.crops.own_methods import ready_for_studies
    from studysite.crops.own_models import try_model
    from studysite.crops.previews import Drawing, contact_sheet

    plan = try_model(name, file, stated, image_sets)
    for line in (plan.matches().origin, *plan.faults(), plan.effects()):
        note(line)
    if not yes:
        contact_sheet([Drawing.of(plan.photos[source], box) for source, box in plan.boxes()]).save(
            preview
        )
        click.confirm(f"Are the boxes in {preview} where they should be?", abort=True, err=True)
    note(ready_for_studies(plan.save(title, description)))
