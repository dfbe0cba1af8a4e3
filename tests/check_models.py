"""Compares the GPT-2 and ResNet-18 examples with transformers and timm, on real checkpoints."""

import argparse
import copy
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import timm
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file

LOGIT_TOLERANCE = 1e-3
MEMORY_LIMIT = 1.15
NEW_TOKENS = 50
PROMPTS = (
    "The meaning of life is",
    "In a shocking finding, scientists discovered a herd of unicorns living in a remote valley.",
    "Le café coûte 3 €, and 東京 isn't far:\n\n",
)
# Letters, marks, digits and spaces of several scripts, and what the tokenizer's pattern spells out.
FRAGMENTS = (
    *"aZéßЖع東ก한🙂²٣Ⅷ7.,-'",
    *" \t\n\r\x0b\x1c\x85\xa0\xad\u0301\u180e\u2003\u200b\u200d\u2028\u3000\ufeff",
    *("  ", " the", "ing", "'s", "'S", "'ll", "<|endoftext|>"),
)


class Finding(NamedTuple):
    passed: bool
    text: str


class Run(NamedTuple):
    tensors: dict[str, torch.Tensor]
    output: str
    peak_bytes: int


def run_example(*command: str | Path) -> Run:
    # A child of this process would inherit its peak memory, so `time` stands between them.
    with tempfile.TemporaryDirectory() as scratch:
        saved, peak = Path(scratch, "run.safetensors"), Path(scratch, "peak")
        program, *arguments = command
        process = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "-o", peak, program, "--save", saved, *arguments],
            capture_output=True,
            check=False,
        )
        if process.returncode != 0:
            sys.exit(process.stderr.decode(errors="replace").rstrip() or f"{program} failed")
        output = process.stdout.decode(errors="replace")
        return Run(load_file(saved), output, 1024 * int(peak.read_text()))


def compare_logits(label: str, ours: torch.Tensor, theirs: torch.Tensor) -> Finding:
    error = (ours - theirs).abs().max().item()
    return Finding(error <= LOGIT_TOLERANCE, f"{label}: logits differ by at most {error:.1e}")


def check_gpt2(program: Path, folder: Path) -> Iterator[Finding]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval()
    weight_bytes = sum(parameter.nbytes for parameter in model.parameters())

    exact_model = copy.deepcopy(model).double()

    def compare_run(label: str, run: Run) -> Finding:
        """The prompt's logits must be within the tolerance of PyTorch's. So must each later step's,
        unless PyTorch's own rounding is to blame: then Tenon must be the nearer to float64."""
        ours = run.tensors["logits"]
        theirs, exact = (
            each(run.tensors["tokens"][None, :-1]).logits[0, -len(ours) :]
            for each in (model, exact_model)
        )
        gaps, our_errors, their_errors = (
            (a - b).abs().amax(1) for a, b in ((ours, theirs), (ours, exact), (theirs, exact))
        )
        is_over = ~(gaps <= LOGIT_TOLERANCE)
        return Finding(
            bool(not is_over[0] and (our_errors <= their_errors)[is_over].all()),
            f"{label}: logits differ by {gaps[0]:.1e} after the prompt, and by at most "
            f"{gaps.max():.1e} ({is_over.sum()} of {len(ours)} steps over the tolerance). "
            f"From float64: Tenon {our_errors.max():.1e}, PyTorch {their_errors.max():.1e}",
        )

    peak_bytes = 0
    for number, prompt in enumerate(PROMPTS, 1):
        label = f"GPT-2, prompt {number}"
        run = run_example(program, folder, prompt, "--tokens", str(NEW_TOKENS))
        peak_bytes = max(peak_bytes, run.peak_bytes)
        inputs = tokenizer(prompt, return_tensors="pt")
        expected = model.generate(**inputs, max_new_tokens=NEW_TOKENS, do_sample=False)[0]
        text = tokenizer.decode(expected, skip_special_tokens=True)
        yield Finding(
            run.tensors["tokens"].equal(expected) and run.output == text + "\n",
            f"{label}: the same {len(expected) - inputs.input_ids.shape[1]} greedy tokens and text",
        )
        yield compare_run(label, run)
    yield Finding(
        peak_bytes < MEMORY_LIMIT * weight_bytes,
        f"GPT-2: peaks at {peak_bytes / 1e6:.0f} MB, {peak_bytes / weight_bytes:.3f}x its weights",
    )

    texts = ["".join(random.Random(seed).choices(FRAGMENTS, k=300)) for seed in range(5)]
    runs = [run_example(program, "--tokens", "1", "--", folder, text) for text in texts]
    yield Finding(
        [run.tensors["tokens"][:-1].tolist() for run in runs] == tokenizer(texts).input_ids,
        f"GPT-2: the same tokens for {len(texts)} texts of mixed scripts",
    )
    yield compare_run(f"GPT-2, {len(runs[0].tensors['tokens']) - 1}-token prompt", runs[0])

    for parameter in (*model.parameters(), *exact_model.parameters()):
        if parameter.dim() == 2:
            parameter.copy_(parameter.half())
    run = run_example(program, folder, PROMPTS[0], "--half")
    yield compare_run(f"GPT-2, half weights (peak {run.peak_bytes / 1e6:.0f} MB)", run)


def draw_image(width: int, height: int) -> Image.Image:
    """Coloured blobs under noise, which a resize without antialiasing would get wrong."""
    generator = np.random.default_rng(width)
    blobs = Image.fromarray(generator.integers(0, 256, (6, 6, 3), dtype=np.uint8))
    smooth = np.asarray(blobs.resize((width, height)))
    noisy = smooth + generator.normal(0, 30, smooth.shape)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def check_resnet18(program: Path, folder: Path) -> Iterator[Finding]:
    config = json.loads((folder / "config.json").read_text())
    model = timm.create_model(config["architecture"], num_classes=config["num_classes"]).eval()
    model.load_state_dict(load_file(folder / "model.safetensors"))
    settings = timm.data.resolve_data_config(pretrained_cfg=config["pretrained_cfg"])
    transform = timm.data.create_transform(**settings)
    level = 1 / 255 / torch.tensor(settings["std"]).view(3, 1, 1)

    for name, size in {
        "wide.jpg": (1023, 683),
        "tall.png": (375, 500),
        "small.png": (90, 61),
    }.items():
        label = f"ResNet-18, {name}"
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, name)
            draw_image(*size).save(path)
            run = run_example(program, folder, path)
            expected_input = transform(Image.open(path).convert("RGB"))
        # Pillow resizes in fixed point, so each of its two passes may round the other way.
        levels = ((run.tensors["input"][0] - expected_input) / level).abs().max().round().item()
        yield Finding(levels <= 2, f"{label}: pixels differ by at most {levels:.0f} of 255")
        logits = model(run.tensors["input"])[0]
        yield compare_logits(label, run.tensors["logits"], logits)
        printed = [int(line.split()[-1]) for line in run.output.splitlines()]
        yield Finding(printed == logits.topk(5).indices.tolist(), f"{label}: the same top five")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev check-models", description=__doc__)
    parser.add_argument("programs", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("gpt2_folder", type=Path)
    parser.add_argument("resnet_folder", type=Path)
    args = parser.parse_args()
    for folder in (args.gpt2_folder, args.resnet_folder):
        if not (folder / "config.json").is_file():
            sys.exit(f"{folder} has no config.json: docs/models.md says how to download the models")
    torch.set_grad_enabled(False)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print(
        f"PyTorch {torch.__version__}, transformers {transformers.__version__}, timm {timm.__version__}"
    )
    failures = 0
    for findings in (
        check_gpt2(args.programs / "gpt2", args.gpt2_folder),
        check_resnet18(args.programs / "resnet18", args.resnet_folder),
    ):
        for passed, text in findings:
            print(f"{'ok' if passed else 'FAILED':8}{text}", flush=True)
            failures += not passed
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
