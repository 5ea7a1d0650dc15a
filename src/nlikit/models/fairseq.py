"""Translators in fairseq's format. fairseq cannot be imported on Python 3.11, so it runs as a subprocess."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from nlikit.errors import InputError
from nlikit.models.checkpoint import files_fingerprint, trusted

_SUBWORD_FILES = ("sentencepiece.bpe.model", "bpecodes", "code")
_ENVIRONMENT = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1", "PYTHONUTF8": "1", "PYTHONPATH": ""}


def is_fairseq(name: str) -> bool:
    path = Path(name).expanduser()
    if path.is_dir():
        return not (path / "config.json").exists() and any(path.glob("*.pt"))
    return path.suffix == ".pt"


def fairseq_command(name: str) -> str | None:
    """From the environment that NLIKIT_FAIRSEQ names, else from the PATH."""
    prefix = os.environ.get("NLIKIT_FAIRSEQ")
    return shutil.which(name, path=Path(prefix).expanduser() / "bin" if prefix else None)


class FairseqModel:
    """A `.pt` file, or a folder of them, beside its dictionaries and any subword model."""

    def __init__(self, name: str) -> None:
        path = Path(name).expanduser()
        if not path.exists():
            raise InputError(f"The fairseq checkpoint {name} does not exist.")
        self.name, self.folder = name, path if path.is_dir() else path.parent
        self.checkpoints = _checkpoints_in(path) if path.is_dir() else [path]
        self.subwords = next((path for file in _SUBWORD_FILES if (path := self.folder / file).exists()), None)
        if not trusted():
            raise InputError(
                f"{name} is a fairseq checkpoint, which is a pickle and can run code. It is loaded only "
                "with --trust or NLIKIT_TRUST=1."
            )

    @property
    def fingerprint(self) -> str:
        return files_fingerprint(
            [*self.checkpoints, *self.folder.glob("dict.*"), *filter(None, [self.subwords])]
        )

    def translate(self, sentences: Sequence[str], source: str, target: str, count: int) -> list[list[str]]:
        """Each sentence's `count` best translations, between languages like `en` and `de`."""
        if not (command := fairseq_command("fairseq-interactive")):
            raise InputError(
                f"{self.name} needs fairseq-interactive. Create the conda environment of "
                "environment-fairseq.yml, which `nlikit init` writes, and set NLIKIT_FAIRSEQ to its folder."
            )
        for language in (source, target):
            if not (self.folder / f"dict.{language}.txt").is_file():
                raise InputError(f"{self.name} needs its dictionary dict.{language}.txt in {self.folder}.")
        # fairseq splits paths at colons, so they are given from inside the folder.
        options = [".", "--path", ":".join(path.name for path in self.checkpoints)]
        options += [
            f"--source-lang={source}",
            f"--target-lang={target}",
            f"--beam={count}",
            f"--nbest={count}",
        ]
        options += ["--buffer-size=1024", "--batch-size=32", "--unkpen=100"]
        with TemporaryDirectory() as scratch:
            done = subprocess.run(
                [Path(command).absolute(), *options, *self._text_options(Path(scratch))],
                input="".join(" ".join(sentence.split()) + "\n" for sentence in sentences),
                capture_output=True,
                encoding="utf-8",
                cwd=self.folder,
                env=os.environ | _ENVIRONMENT,
            )
        beams: list[list[str]] = [[] for _ in sentences]
        for line in done.stdout.split("\n"):
            if line.startswith("D-"):
                number, _score, text = line.split("\t", 2)
                beams[int(number[2:])].append(text.strip())
        if done.returncode or not all(beams):
            cause = (done.stderr.strip().splitlines() or ["it left a sentence out"])[-1]
            raise InputError(f"fairseq could not translate with {self.name}: {cause}")
        return beams

    def _text_options(self, scratch: Path) -> list[str]:
        if self.subwords is None:
            return ["--tokenizer", "moses"]
        if self.subwords.suffix == ".model":
            return ["--bpe", "sentencepiece", "--sentencepiece-model", self.subwords.name]
        merges = self.subwords.read_text(encoding="utf-8").rstrip("\n").split("\n")
        # fastBPE cannot be built for Python 3.10. Its codes are subword-nmt's, with a count after each.
        if len(merges[0].split(" ")) == 3:
            merges = ["#version: 0.2", *(merge.rsplit(" ", 1)[0] for merge in merges)]
        (scratch / "codes").write_text("\n".join(merges) + "\n", encoding="utf-8")
        return ["--tokenizer", "moses", "--bpe", "subword_nmt", "--bpe-codes", str(scratch / "codes")]


def _checkpoints_in(folder: Path) -> list[Path]:
    """A training run's best, or else all of them as an ensemble, as the WMT19 models are published."""
    best = folder / "checkpoint_best.pt"
    return [best] if best.exists() else sorted(folder.glob("*.pt"))
