"""JPEG frames, checked before they are decoded."""

import io

import cv2
import numpy as np
from PIL.Image import DecompressionBombError
from PIL.JpegImagePlugin import JpegImageFile

from mcgurk.capture.media import MAX_PIXELS, MAX_SIDE
from mcgurk.errors import MediaError
from mcgurk.features import Image
from mcgurk.frontends.base import Face
from mcgurk.service.protocol import ServiceError

MAX_HEADER_BYTES = 2**19
# A progressive JPEG has about ten scans, and each one is a pass over the whole picture.
MAX_SCANS = 32
# Brow to chin, after halving. The first is all that the mesh needs; the second costs a little.
FACE_PIXELS, HURRIED_FACE_PIXELS = 150, 100
HURRIED_PICTURES = 100  # for which one hurried picture lowers the limit
MARGIN = 1.12  # so that a face near the limit does not change the size to and fro
START_OF_SCAN = b"\xff\xda"
# The decoder shrinks by these factors as it goes, for a fraction of the work.
REDUCTIONS = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}


class Frames:
    """One stream's pictures, at half size while the face is larger than the tracker needs."""

    def __init__(self) -> None:
        self._halved, self._height, self._hurry = False, 0, 0

    def decode(self, payload: bytes | memoryview, face: Face | None, hurried: bool) -> Image:
        """`face` is the one in the picture before."""
        self._hurry = HURRIED_PICTURES if hurried else max(self._hurry - 1, 0)
        least = HURRIED_FACE_PIXELS if self._hurry else FACE_PIXELS
        pixels = (face.box[3] - face.box[1]) * self._height if face else 0
        self._halved = pixels > (least if self._halved else 2 * least * MARGIN)
        image = decode_jpeg(payload, self._halved)
        self._height = len(image)
        return image


def decode_jpeg(payload: bytes | memoryview, halved: bool = False) -> Image:
    """Upright RGB, shrunk as a video file's pictures are."""
    try:
        header = JpegImageFile(io.BytesIO(payload[:MAX_HEADER_BYTES]))
    except DecompressionBombError:
        raise ServiceError("too_large", "the picture is far over the limit of 4K") from None
    except (SyntaxError, OSError, ValueError):
        raise MediaError("the picture is not a JPEG") from None
    if header.width * header.height > MAX_PIXELS:
        raise ServiceError(
            "too_large", f"the picture is {header.width}x{header.height}, and the limit is 4K"
        )
    if header.info.get("progressive") and bytes(payload).count(START_OF_SCAN) > MAX_SCANS:
        raise ServiceError("too_large", f"the JPEG has over {MAX_SCANS} scans")
    factor = next((f for f in REDUCTIONS if max(header.size) <= f * MAX_SIDE), max(REDUCTIONS))
    flags = cv2.IMREAD_COLOR_RGB | REDUCTIONS[min(factor * (1 + halved), max(REDUCTIONS))]
    image = cv2.imdecode(np.frombuffer(payload, np.uint8), flags)
    if image is None:
        raise MediaError("the JPEG is damaged")
    return np.asarray(image, np.uint8)
