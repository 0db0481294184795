"""Linear algebra, sampling and signals."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from recipes.case import Case, onnx_runtime, pytorch
from recipes.inputs import given, ints, normal, uniform

EQUATIONS: dict[str, tuple[str, list[tuple[int, ...]]]] = {
    "scores": ("bqhd,bkhd->bhqk", [(2, 3, 2, 5), (2, 4, 2, 5)]),
    "diagonal": ("...ii->...i", [(2, 3, 3)]),
    "implicit": ("cB,aB", [(2, 3), (4, 3)]),
    "three": ("bi,oij,bj->bo", [(2, 3), (4, 3, 5), (2, 5)]),
}


def _scalar(value: int) -> Any:
    return given(value, np.int64)


def _grid_cases() -> Iterator[Case]:
    for mode, their_mode in {"linear": "bilinear", "nearest": "nearest", "cubic": "bicubic"}.items():
        for index, padding in enumerate(["zeros", "border", "reflection"]):
            align = index % 2 if mode == "linear" else 1 - index % 2
            sample = partial(functional.grid_sample, mode=their_mode, padding_mode=padding, align_corners=bool(align))
            reach = 1 if (mode, padding) == ("cubic", "border") else 3 if padding == "reflection" else 1.3
            inputs = normal(2, 2, 4, 5), uniform(-reach, reach, 2, 3, 4, 2)
            name = f"{mode}_{padding}"
            yield pytorch("GridSample", name, sample, *inputs, mode=mode, padding_mode=padding, align_corners=align)
    sample = partial(functional.grid_sample, align_corners=False)
    yield pytorch("GridSample", "volume", sample, normal(1, 2, 3, 4, 5), uniform(-1.2, 1.2, 1, 2, 3, 2, 3))


def _signal_cases() -> Iterator[Case]:
    real, complex_ = torch.view_as_real, torch.view_as_complex
    yield pytorch("DFT", "complex", lambda x: real(torch.fft.fft(complex_(x))), normal(2, 7, 2))

    def inverse(x: Any, length: Any, axis: Any) -> Any:
        return real(torch.fft.ifft(complex_(x), int(length), int(axis)))

    yield pytorch("DFT", "inverse_padded", inverse, normal(5, 3, 2), _scalar(8), _scalar(0), inverse=1)
    yield pytorch("DFT", "real", lambda x: real(torch.fft.rfft(x[..., 0])), normal(2, 10, 1), onesided=1)

    def to_real(x: Any, length: Any) -> Any:
        return torch.fft.irfft(complex_(x), int(length))[..., None]

    for length in (8, 9):
        yield pytorch("DFT", f"to_real_{length}", to_real, normal(2, 5, 2), _scalar(length), inverse=1, onesided=1)

    def stft(x: Any, step: Any, window: Any) -> Any:
        spectra = torch.stft(x[..., 0], len(window), int(step), window=window, center=False, return_complex=True)
        return real(spectra.transpose(1, 2))

    yield pytorch("STFT", "windowed", stft, normal(2, 21, 1), _scalar(3), uniform(0, 1, 8))
    yield onnx_runtime("MelWeightMatrix", "speech", _scalar(6), _scalar(64), _scalar(16000), given(80), given(7600))


def cases() -> Iterator[Case]:
    for name, (equation, shapes) in EQUATIONS.items():
        inputs = [normal(*shape) for shape in shapes]
        yield pytorch("Einsum", name, partial(torch.einsum, equation), *inputs, equation=equation)
    yield pytorch("Det", "batch", torch.linalg.det, normal(3, 5, 5))
    yield pytorch("CumProd", "inner", lambda x, axis: x.cumprod(int(axis)), normal(2, 5, 3), _scalar(1)).at_opset(26)
    yield from _grid_cases()
    yield from _signal_cases()

    def fold(x: Any, image: Any, block: Any) -> Any:
        return functional.fold(x, image.tolist(), block.tolist(), dilation=(2, 1), padding=(1, 0), stride=(1, 2))

    window: dict[str, Any] = {"dilations": [2, 1], "pads": [1, 0, 1, 0], "strides": [1, 2]}
    yield pytorch("Col2Im", "overlapping", fold, normal(2, 12, 12), ints(4, 7), ints(2, 3), **window)
    places = given([[[[1, 6], [12, 11]], [[16, 23], [29, 26]]]], np.int64)
    yield onnx_runtime("MaxUnpool", "channels", normal(1, 2, 2, 2), places, kernel_shape=[2, 2], strides=[2, 2])
    regions = normal(2, 2, 6, 7), given([[0.6, 1.1, 9.3, 7.9], [-3.2, 4.1, 15.7, 13.3]]), ints(1, 0)
    for mode in ("avg", "max"):
        yield onnx_runtime("RoiAlign", mode, *regions, mode=mode, output_height=2, output_width=3, spatial_scale=0.5)
    deformed = normal(1, 4, 4, 5), normal(2, 2, 2, 2), normal(1, 16, 3, 4), normal(2), uniform(0, 1, 1, 8, 3, 4)
    yield onnx_runtime("DeformConv", "grouped", *deformed, group=2, offset_group=2)
