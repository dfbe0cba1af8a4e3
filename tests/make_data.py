"""Writes, with NumPy, PyTorch and safetensors, the files that the tests and the demo read."""

import argparse
import collections
import dataclasses
import enum
import io
import json
import os
import pickle
import struct
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self
from unittest import mock

import numpy as np
import safetensors.torch
import torch

ROOT = Path(__file__).resolve().parent.parent
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def write_test_files(folder: Path) -> None:
    for name in ["bool", *INTEGERS, "float16", "float32", "float64"]:
        np.save(folder / name, np.arange(6).reshape(2, 3).astype(name))
    cube = np.arange(24.0).reshape(2, 3, 4)
    for major in (2, 3):
        with open(folder / f"version{major}.npy", "wb") as file:
            np.lib.format.write_array(file, cube, version=(major, 0))
    np.save(folder / "fortran", np.asfortranarray(cube))
    np.save(folder / "big_endian", cube.astype(">f8"))
    np.save(folder / "big_endian_fortran", np.asfortranarray(cube.astype(">i2")))
    np.save(folder / "zero_dim", np.float32(2.5))
    np.save(folder / "empty", np.zeros((0, 3), np.float32))
    np.save(folder / "complex64", (cube - 1j).astype(np.complex64))
    np.save(folder / "big_endian_complex", (cube - 1j).astype(">c16"))
    np.save(folder / "extended_complex", np.zeros(1, np.clongdouble))
    np.save(folder / "objects", np.array([None]))
    np.save(folder / "structured", np.zeros(1, [("x", "f4")]))


def encode_npy(descr: str, values: np.ndarray) -> bytes:
    """Returns a .npy file whose header spells the dtype as `descr`, as other writers do."""
    stream = io.BytesIO()
    header = {"descr": descr, "fortran_order": False, "shape": values.shape}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue() + values.astype(descr).tobytes()


def write_dtype_spellings(directory: Path) -> None:
    (directory / "type_code.npy").write_bytes(encode_npy("<d", np.array([1.5, -2])))
    names = [name for name in np.sctypeDict if isinstance(name, str)]
    codes = [order + code for order in ("", ">") for code in np.typecodes["All"]]
    with zipfile.ZipFile(directory / "spellings.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        for descr in sorted(names + codes):
            if descr != "a" and hasattr(torch, np.dtype(descr).name):
                member = zipfile.ZipInfo(f"{np.dtype(descr).name} {descr}.npy")
                archive.writestr(member, encode_npy(descr, np.arange(6).reshape(2, 3)))
    records = np.zeros(1, [('it\'s "quoted"]\\', "f4")])
    np.savez(directory / "escaped.npz", records=records, w=np.ones(2, np.float32))
    with zipfile.ZipFile(directory / "escaped.npz", "a") as archive:
        archive.writestr(zipfile.ZipInfo("notes.txt"), "text")


def every_dtype(*others: str) -> dict[str, torch.Tensor]:
    names = ["bool", *INTEGERS, "float16", "float32", "float64", "complex64", *others]
    return {name: torch.arange(6).reshape(2, 3).to(getattr(torch, name)) for name in names}


def write_numpy_archives(folder: Path) -> None:
    arrays = {name: tensor.numpy() for name, tensor in every_dtype("complex128").items()}
    np.savez(folder / "dtypes", **arrays)
    np.savez_compressed(folder / "deflated", **arrays)
    grid = np.arange(6.0).reshape(2, 3)
    odd = {"a/é": np.asfortranarray(grid), "swapped": grid.astype(">f8"), "text": np.array(["a"])}
    np.savez(folder / "mixed", np.zeros(1, [("x]", "f4", (2,))]), **odd)
    np.savez(folder / "small", grid)


def write_safetensors(folder: Path) -> None:
    save = safetensors.torch.save_file
    save(every_dtype("bfloat16"), folder / "dtypes.safetensors", {"format": "pt"})
    eights = torch.zeros(2, dtype=torch.float8_e4m3fn)
    save({"eights": eights, "ones": torch.ones(2)}, folder / "float8.safetensors")
    save({"a": torch.ones(2)}, folder / "shard1.safetensors")
    torch.save({"b": torch.zeros(3)}, folder / "shard2.bin")
    shards = {"a": "shard1.safetensors", "b": "shard2.bin"}
    index = {"metadata": {"total_size": 20}, "weight_map": shards}
    (folder / "shards.index.json").write_text(json.dumps(index, indent=2))


class RunsACommand:
    def __reduce__(self) -> tuple[Any, ...]:
        return os.getcwd, ()


def write_pytorch_files(folder: Path) -> None:
    torch.manual_seed(0)
    torch.save(every_dtype("bfloat16", "complex128"), folder / "dtypes.pt")
    grid = torch.arange(6.0).reshape(2, 3)
    torch.save(grid, folder / "tensor.pt")
    with (
        zipfile.ZipFile(folder / "tensor.pt") as stored,
        zipfile.ZipFile(folder / "deflated.pt", "w", zipfile.ZIP_DEFLATED) as deflated,
    ):
        for name in stored.namelist():
            deflated.writestr(zipfile.ZipInfo(name), stored.read(name), zipfile.ZIP_DEFLATED)
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))
    model[0].weight.data = grid.clone()
    optimizer = torch.optim.Adam(model.parameters(), lr=0)
    model(grid).sum().backward()
    optimizer.step()
    marked = torch.ones(1)
    marked.extra = torch.zeros(1)
    checkpoint = {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "views": [grid.t(), (grid[1], grid[:0]), grid[0, 1].expand(2)],
        "conjugate": torch.tensor([1 + 2j]).conj(),
        "parameter": model[0].weight,
        "marked": marked,
        "options": argparse.Namespace(rate=0.1, dtype=torch.float16, device=torch.device("cpu")),
        "other": [None, 2**70, b"bytes", {1, 2}, np.float64(0.5), np.ones(2), grid.shape],
    }
    torch.save(checkpoint, folder / "checkpoint.pt")
    torch.save(checkpoint, folder / "protocol5.pt", pickle_protocol=5)
    torch.save(model, folder / "module.pt")
    torch.save({"w": grid, "trap": RunsACommand()}, folder / "command.pt")
    torch.save({"a.b": grid, "a": {"b": -grid}}, folder / "ambiguous.pt")
    nested: list[Any] = [grid]
    for _ in range(50):
        nested = [nested, nested]
    torch.save(nested, folder / "repeats.pt")


def make_weight() -> torch.Tensor:
    return torch.arange(1.0, 7.0).reshape(2, 3)


class PickledCall:
    """Pickles as a call that this PyTorch, or a machine without an accelerator, does not write."""

    def __init__(self, function: Callable[..., Any], *arguments: Any, state: Any = None) -> None:
        self.reduction = function, arguments, state

    def __reduce__(self) -> tuple[Any, ...]:
        return self.reduction


class Trainer:
    class Mode(enum.Enum):
        TRAIN = 1


class Keywords:
    def __new__(cls, *, value: Any) -> Self:
        instance = super().__new__(cls)
        instance.value = value
        return instance

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), {"value": self.value}

    def __getstate__(self) -> None:
        return None


@dataclasses.dataclass(slots=True)
class Statistics:
    mean: torch.Tensor


class Pair(NamedTuple):
    first: torch.Tensor
    second: int


class AttributeDict(dict[str, Any]):
    def __init__(self, **items: Any) -> None:
        super().__init__(items)
        self.__dict__.update(items)


class TensorSubclass(torch.Tensor):
    pass


class CustomSetter:
    def __reduce__(self) -> tuple[Any, ...]:
        return CustomSetter, (), make_weight(), None, None, print


def write_object_checkpoints(directory: Path) -> None:
    weight = make_weight()
    torch.save({"w": weight, "mode": Trainer.Mode.TRAIN}, directory / "nested_enum.pt")
    options = {"w": weight, "options": Keywords(value=3)}
    torch.save(options, directory / "keyword_object.pt", pickle_protocol=4)
    cycle: dict[str, Any] = {"w": weight}
    cycle["child"] = argparse.Namespace(parent=cycle)
    deep: list[Any] = []
    for _ in range(100):
        deep = [deep, deep]
    objects = {
        "namespace": argparse.Namespace(mean=weight, rate=0.1),
        "slots": Statistics(weight),
        "pair": Pair(weight, 1),
        "keywords": Keywords(value=weight),
        "attributes": AttributeDict(inner=AttributeDict(w=weight)),
        "subclass": weight.as_subclass(TensorSubclass),
        "counter": collections.Counter({"w": weight}),
        "deque": collections.deque([weight]),
        "defaults": collections.defaultdict(list, w=weight),
        "set": {weight},
        "keys": {0.5: weight, None: weight, ("a", 1): weight, torch.int8: weight, weight: weight},
        "cycle": cycle,
        "deep": deep,
        "setter": CustomSetter(),
    }
    torch.save(objects, directory / "objects.pt", pickle_protocol=4)


def write_array_checkpoints(directory: Path) -> None:
    mean = np.array([0.5, 0.25], np.float32)
    torch.save({"w": make_weight(), "mean": mean}, directory / "numpy_array.pt")
    cube = np.arange(24.0).reshape(2, 3, 4)
    ragged = np.empty(2, object)
    ragged[:] = cube.copy(), "text"
    arrays = {
        "fortran": np.asfortranarray(cube),
        "permuted": cube.transpose(1, 0, 2).copy().transpose(1, 0, 2),
        "big_endian": cube.astype(">f8"),
        "ragged": ragged,
        "bytes": np.arange(256, dtype=np.uint8),
        "empty": np.zeros((0, 3), np.float32),
        "flags": [np.array(True), np.array(True)],
        "labels": np.array(["cat", "dog"]),
        "dates": np.zeros(1, "datetime64[s]"),
        "masked": np.ma.array([1, 2], mask=[0, 1]),
    }
    for protocol in (2, 3, 5):
        torch.save(arrays, directory / f"arrays{protocol}.pt", pickle_protocol=protocol)


def write_tensor_kinds(directory: Path) -> None:
    weight = make_weight()
    raw = torch.tensor([9, 9, 1, 0, 2, 0, 7], dtype=torch.uint8)
    shared = {"bytes": raw[1:], "words": raw[2:6].view(torch.uint16)}
    torch.save(shared, directory / "two_dtypes.pt")

    utils = torch._utils
    on_device = (torch.bfloat16, "xla:0", False)
    xla = {
        "w": PickledCall(
            utils._rebuild_device_tensor_from_cpu_tensor, weight.bfloat16(), *on_device
        ),
        "old": PickledCall(utils._rebuild_device_tensor_from_numpy, weight.numpy(), *on_device),
    }
    torch.save(xla, directory / "xla.pt")

    scales, zero_points = torch.tensor([0.5, 0.25]), torch.tensor([1, 2])
    kinds = {
        "coo": weight.to_sparse(),
        "csr": weight.to_sparse_csr(),
        "bsc": weight.to_sparse_bsc((1, 3)),
        "per_tensor": torch.quantize_per_tensor(weight, 0.5, 1, torch.qint8),
        "per_channel": torch.quantize_per_channel(weight, scales, zero_points, 0, torch.quint8),
        "packed": torch.quantize_per_tensor(weight, 1, 0, torch.quint4x2),
        "nested": torch.nested.nested_tensor([weight[0], weight[1, :2]]),
        "jagged": torch.nested.nested_tensor([weight[0], weight[1, :2]], layout=torch.jagged),
        "meta": torch.empty(3, 2, dtype=torch.float16, device="meta").t(),
        "storage": torch.arange(3, dtype=torch.uint8).untyped_storage(),
    }
    torch.save(kinds, directory / "kinds.pt")

    torch.serialization.set_crc32_options(False)
    torch.save(weight, directory / "no_crc.pt")
    torch.serialization.set_crc32_options(True)


class Python2Pickler(pickle._Pickler):
    """Writes `str` as Python 2 does, and a `LegacyStorage` as a persistent id."""

    def persistent_id(self, value: Any) -> Any:
        return value.id if isinstance(value, LegacyStorage) else None

    def save_str(self, text: str) -> None:
        self.write(pickle.SHORT_BINSTRING + bytes([len(text)]) + text.encode())

    dispatch = pickle._Pickler.dispatch | {str: save_str}


@dataclasses.dataclass
class LegacyStorage:
    id: tuple[Any, ...]


def write_legacy_checkpoints(directory: Path) -> None:
    def save(value: Any, name: str, protocol: int = 2) -> None:
        torch.save(
            value, directory / name, pickle_protocol=protocol, _use_new_zipfile_serialization=False
        )

    weight = make_weight()
    save({"w": weight, "column": weight[:, 1]}, "legacy.pt")
    save(every_dtype("bfloat16", "complex128"), "legacy_dtypes.pt", protocol=4)
    linear = torch.nn.Linear(3, 2, bias=False)
    linear.weight.data = weight
    # This replaces the path and source code that the format records for each module class.
    with mock.patch("torch.serialization.get_source_lines_and_file", return_value=([], 0, "")):
        save(torch.nn.Sequential(linear), "legacy_module.pt")

    # As PyTorch 0.3 wrote on Python 2, with a GPU storage and a view of it.
    whole = LegacyStorage(("storage", torch.cuda.FloatStorage, "7", "cuda:0", 6, None))
    view = LegacyStorage((*whole.id[:5], ("8", 3, 3)))
    tensor = PickledCall(torch._utils._rebuild_tensor, whole, 0, (2, 3), (3, 1))
    items = [
        ["w", tensor],
        ["tail", PickledCall(torch._utils._rebuild_tensor, view, 1, (2,), (1,))],
        ["parameter", PickledCall(torch.nn.Parameter, state=(tensor, None, None, True, False))],
        ["set", PickledCall(torch.Tensor, state=(whole, 0, (2, 3), (3, 1)))],
    ]
    header = torch.serialization.MAGIC_NUMBER, torch.serialization.PROTOCOL_VERSION, {}
    with open(directory / "legacy_python2.pt", "wb") as file:
        for value in (*header, PickledCall(collections.OrderedDict, items), ["7"]):
            Python2Pickler(file, 2).dump(value)
        file.write(struct.pack("<q", 6) + weight.numpy().tobytes())
    loaded = torch.load(directory / "legacy_python2.pt", map_location="cpu", weights_only=False)
    assert loaded["tail"].tolist() == [5, 6]


def write_libtorch_files(directory: Path) -> None:
    """`torch.jit.save` and `_pickle_save` call the writers of libtorch's `save` and `pickle_save`."""
    weight = make_weight()
    tensors = {
        "w": weight,
        "words": weight.to(torch.uint16),
        "conjugate": torch.tensor([1 + 2j]).conj(),
        "coo": weight.to_sparse(),
        "csr": weight.to_sparse_csr(),
    }
    (directory / "libtorch_dict.pt").write_bytes(torch._C._pickle_save(tensors))
    (directory / "libtorch_list.pt").write_bytes(torch._C._pickle_save([weight, -weight]))
    linear = torch.nn.Linear(3, 2, bias=False)
    linear.weight.data = weight
    module = torch.jit.script(torch.nn.Sequential(linear).eval())
    for name, saved in {"module": module, "frozen": torch.jit.freeze(module)}.items():
        stream = io.BytesIO()
        torch.jit.save(saved, stream, {"notes.txt": "text"})
        # The debug records have the paths of this machine's source files.
        with (
            zipfile.ZipFile(stream) as source,
            zipfile.ZipFile(directory / f"libtorch_{name}.pt", "w") as target,
        ):
            for member in source.infolist():
                if not member.filename.endswith(".debug_pkl"):
                    target.writestr(member, source.read(member))


def write_demo_files(folder: Path) -> None:
    random = np.random.default_rng(0)
    for name, shape in {"queries": (2, 5, 8), "keys": (7, 8), "values": (7, 4)}.items():
        np.save(folder / name, random.standard_normal(shape, np.float32))


if __name__ == "__main__":
    for write in (
        write_test_files,
        write_dtype_spellings,
        write_numpy_archives,
        write_safetensors,
        write_pytorch_files,
        write_object_checkpoints,
        write_array_checkpoints,
        write_tensor_kinds,
        write_legacy_checkpoints,
        write_libtorch_files,
    ):
        write(ROOT / "tests" / "data")
    write_demo_files(ROOT / "examples" / "data")
