import io
import struct

import numpy as np
import pytest
from PIL import Image

from mcgurk.errors import McGurkError
from mcgurk.frontends.base import Face
from mcgurk.service.pictures import Frames, decode_jpeg


def encoded(size=(64, 48), mode="RGB", format="JPEG", **options):
    """Red on the left, blue on the right."""
    image = Image.new("RGB", size, "blue")
    image.paste("red", (0, 0, size[0] // 2, size[1]))
    file = io.BytesIO()
    image.convert(mode).save(file, format, **options)
    return file.getvalue()


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"mode": "CMYK"}])
def test_colours_are_rgb(options):
    image = decode_jpeg(memoryview(encoded(**options)))
    np.testing.assert_allclose(image[0, [0, -1]], [[255, 0, 0], [0, 0, 255]], atol=4)


def test_grey_gets_three_channels():
    assert decode_jpeg(encoded(mode="L")).shape == (48, 64, 3)


@pytest.mark.parametrize("size", [(1920, 1080), (3840, 2160)])
def test_large_pictures_are_decoded_small(size):
    image = decode_jpeg(encoded(size))
    assert image.shape == (540, 960, 3)
    assert image[0, 0, 0] > 250


def test_rotation_metadata_is_followed():
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise to view: left becomes top
    image = decode_jpeg(encoded(exif=exif))
    assert image.shape == (64, 48, 3)
    assert image[0, :, 0].min() > 250


@pytest.mark.parametrize(
    ("side", "cause"),
    # From 13.1, Pillow refuses the larger header itself, without giving its sides.
    [(8000, "8000x8000"), (60_000, "60000x60000|far over the limit of 4K")],
)
def test_a_huge_picture_is_refused_by_its_header(side, cause):
    data = bytearray(encoded())
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side, side)
    with pytest.raises(McGurkError, match=cause):
        decode_jpeg(bytes(data))


def test_endless_scans_are_refused():
    data = encoded(progressive=True)
    scan = data[data.rindex(b"\xff\xda") : -2]
    with pytest.raises(McGurkError, match="scans"):
        decode_jpeg(data[:-2] + scan * 100 + data[-2:])


@pytest.mark.parametrize("data", [b"", encoded(format="PNG"), encoded()[:100]])
def test_other_bytes_are_refused(data):
    with pytest.raises(McGurkError, match="JPEG"):
        decode_jpeg(data)


def test_damage_gives_a_picture_or_an_error():
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(300):
        data = np.frombuffer(encoded(), np.uint8).copy()
        data[random.integers(len(data), size=3)] = random.integers(256, size=3)
        try:
            outcomes.add(decode_jpeg(data.tobytes()).ndim)
        except McGurkError:
            outcomes.add("refused")
    assert outcomes == {3, "refused"}


@pytest.mark.parametrize(("hurried", "scale"), [(True, 1), (False, 1.5)])
def test_pictures_are_halved_only_while_the_face_is_large(hurried, scale):
    frames, data = Frames(), encoded((640, 480))

    def height_after(share):
        face = Face(0, np.zeros(11), 1, None, (0, 0, 1, scale * share)) if share else None
        return len(frames.decode(data, face, hurried))

    shares = [None, 0.3, 0.45, 0.5, 0.45, 0.4, 0.5, None]
    assert list(map(height_after, shares)) == [480, 480, 480, 240, 240, 480, 240, 480]
