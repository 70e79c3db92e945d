"""Checks a picture's bytes, and makes the copy that is stored and served."""

import base64
import binascii
import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif")
MAX_PICTURE_BYTES = 20 * 2**20
SMALLEST_SIDE = 40  # pixels; anything smaller is an icon or a badge

# SVG can hold scripts, and the decoders of rare formats are the least tested.
_SERVED = ("PNG", "JPEG", "GIF", "WEBP")
_READ = (*_SERVED, "BMP", "TIFF", "AVIF")
_MAX_PIXELS = 40_000_000
_LONGEST_SIDE = 2400
_KEPT_AS_IT_IS = 500_000  # bytes


class PictureError(Exception):
    """It is damaged, too large or of another format."""


def open_picture(data: bytes) -> "Image":
    """Reads only its header."""
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(data), formats=_READ)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise PictureError from error
    if len(data) > MAX_PICTURE_BYTES or image.width * image.height > _MAX_PIXELS:
        raise PictureError
    return image


def stored_copy(data: bytes) -> bytes | None:
    """In a format that browsers show, and of a moderate size. None for an icon."""
    image = open_picture(data)
    if min(image.size) < SMALLEST_SIDE:
        return None
    return data if image.format in _SERVED and len(data) <= _KEPT_AS_IT_IS else encoded(image)


def encoded(image: "Image", crop: tuple[float, ...] = (0, 0, 0, 0)) -> bytes:
    """`crop` is the share to cut off at the left, top, right and bottom."""
    from PIL import ImageOps

    try:
        image = ImageOps.exif_transpose(image).convert("RGBA")
        left, top, right, bottom = (max(share, 0) for share in crop)
        width, height = image.size
        image = image.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        image.save(buffer := io.BytesIO(), "WEBP", quality=85, method=1)
    except (OSError, ValueError, SyntaxError, MemoryError) as error:
        raise PictureError from error
    return buffer.getvalue()


def media_type(stored: bytes) -> str:
    return f"image/{(open_picture(stored).format or '').lower()}"


def as_data_url(data: bytes) -> str:
    return f"data:;base64,{base64.b64encode(data).decode()}"


def from_data_url(url: str) -> bytes:
    try:
        return base64.b64decode(url.partition(";base64,")[2])
    except (binascii.Error, ValueError) as error:
        raise PictureError from error
