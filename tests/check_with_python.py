"""Checks that NumPy reads what the demo saves, and that PyTorch's autograd agrees with it."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

FIXTURES = Path(__file__).resolve().parent / "data"
DATA = Path(__file__).resolve().parent.parent / "examples" / "data"


def expected_gradient(paths):
    queries, keys, values = (torch.tensor(np.load(path).astype(np.float64)) for path in paths)
    queries.requires_grad_()
    mask = torch.zeros(len(keys))
    mask[-1] = -torch.inf
    weights = (queries @ keys.T / keys.shape[1] ** 0.5 + mask).softmax(-1)
    (1 - weights @ values).square().mean().backward()
    return queries.grad.numpy()


def check(demo, paths, output, dtype, tolerance):
    subprocess.run([demo, *paths, "--output", output], check=True, stdout=subprocess.DEVNULL)
    actual, expected = np.load(output), expected_gradient(paths)
    assert actual.dtype == dtype and actual.shape == expected.shape
    assert np.abs(actual - expected).max() <= tolerance * np.abs(expected).max()


def check_round_trips(copier, folder):
    """Python reads what Tenon writes, from each format that Python wrote."""
    expected = torch.load(FIXTURES / "dtypes.pt")

    def copied(source, target, *flags):
        subprocess.run([copier, source, folder / target, *flags], check=True)
        return folder / target

    def assert_same(tensors, count):
        assert len(tensors) == count
        for name, tensor in tensors.items():
            torch.testing.assert_close(torch.as_tensor(tensor), expected[name], rtol=0, atol=0)

    ours = copied(FIXTURES / "dtypes.safetensors", "a.safetensors")
    assert_same(safetensors.torch.load_file(ours), 14)
    for flags in ([], ["--compress"]):
        ours = copied(FIXTURES / "dtypes.npz", "a.npz", *flags)
        assert zipfile.ZipFile(ours).testzip() is None
        assert_same(dict(np.load(ours)), 14)
    print("NumPy and safetensors read the files that Tenon saves")


def main(build):
    demo = Path(build, "examples", "demo")
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shipped = [DATA / f"{stem}.npy" for stem in ("queries", "keys", "values")]
        check(demo, shipped, folder / "out.npy", np.float32, 1e-5)
        own = [folder / f"{stem}.npy" for stem in "qkv"]
        np.save(own[0], np.asfortranarray(random.standard_normal((3, 301, 65))))
        np.save(own[1], random.standard_normal((517, 65)).astype(">f4"))
        np.save(own[2], random.standard_normal((517, 33)).astype(np.float16))
        check(demo, own, folder / "out.npy", np.float64, 1e-12)
        check_round_trips(Path(build, "tests", "copy_tensors"), folder)
    print("NumPy reads the demo's result, and PyTorch agrees with it")


if __name__ == "__main__":
    main(sys.argv[1])
