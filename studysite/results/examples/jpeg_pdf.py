"""Saves a figure as a PDF whose pictures are JPEGs.

Matplotlib stores pictures without loss and has no setting for it, which makes a page of photos
several times as large.
"""

# Matplotlib's PDF backend has no types.
# mypy: disable-error-code="no-untyped-call"

import io
from typing import Any

import matplotlib
from matplotlib.backends.backend_pdf import Name, PdfFile, RendererPdf
from matplotlib.figure import Figure
from PIL import Image

_QUALITY, _POINTS_AN_INCH = 90, 72


class _JpegPdfFile(PdfFile):
    def _writeImg(self, data: Any, id: Any, smask: Any = None) -> None:
        """Writes an array of pixels. A mask for transparency has one channel, and stays exact."""
        height, width, channels = data.shape
        if channels == 1 or smask:
            super()._writeImg(data, id, smask)
            return
        jpeg = io.BytesIO()
        Image.fromarray(data).save(jpeg, "JPEG", quality=_QUALITY, subsampling=0)
        entries = {
            "Type": Name("XObject"),
            "Subtype": Name("Image"),
            "Width": width,
            "Height": height,
            "ColorSpace": Name("DeviceRGB"),
            "BitsPerComponent": 8,
            "Filter": Name("DCTDecode"),
        }
        with matplotlib.rc_context({"pdf.compression": 0}):
            self.beginStream(id, None, entries)
            self.write(jpeg.getvalue())
            self.endStream()


def pdf_of(figure: Figure) -> bytes:
    """The figure's PDF. It has no date, so equal figures give equal bytes."""
    content, dpi, (width, height) = io.BytesIO(), figure.dpi, figure.get_size_inches()
    file = _JpegPdfFile(content, {"CreationDate": None, "Creator": None, "Producer": None})
    file.newPage(width, height)
    renderer = RendererPdf(file, dpi, height, width)
    figure.dpi = _POINTS_AN_INCH
    figure.draw(renderer)
    figure.dpi = dpi
    renderer.finalize()
    file.finalize()
    file.close()
    return content.getvalue()
