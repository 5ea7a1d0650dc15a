"""`nlikit check` on a large synthetic log with a tiny model, and its page: `python benchmarks/check.py`.

The model is random, so this measures all but the model: memory, and the time to read, save, compare and open.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import typer
from playwright.sync_api import sync_playwright

TESTS = Path(__file__).parents[1] / "tests"
WORDS = "cat dog bird runs sleeps sings never maybe today big small near".split()  # noqa: SIM905


def write_log(path: Path, answers: int, sentences: int) -> None:
    """Three passages of about 450 characters a row, as in RAGTruth's questions.

    A hundred rows have the same passages. That saves time, and no memory, since each row holds its own copy.
    """
    draw = random.Random(0)

    def text(count: int) -> str:
        return " ".join(f"The {' '.join(draw.choices(WORDS, k=20))}." for _ in range(count))

    with path.open("w") as file:
        for row in range(answers):
            if row % 100 == 0:
                passages = [text(4) for _ in range(3)]
            record = {"id": row, "question": f"What about number {row}?", "team": draw.choice("abc")}
            record |= {"contexts": passages, "answer": text(sentences)}
            print(json.dumps(record), file=file)


def run(title: str, arguments: list[str], folder: Path) -> None:
    """Python in a process of its own, with the cache in `folder`."""
    environment = os.environ | {"NLIKIT_CACHE": str(folder / "cache")}
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, cwd=folder, env=environment
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title} failed.")
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{title}: {seconds:,.0f} CPU seconds, and a peak of {usage.ru_maxrss / 1024:,.0f} MiB")


def open_page(page: Path, rounds: int = 5) -> None:
    elapsed, working = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(rounds):
            tab = browser.new_page()
            session = tab.context.new_cdp_session(tab)
            session.send("Performance.enable")
            start = time.perf_counter()
            tab.goto(page.as_uri())
            tab.wait_for_selector("#answer .sentence")
            elapsed.append(time.perf_counter() - start)
            metrics = {one["name"]: one["value"] for one in session.send("Performance.getMetrics")["metrics"]}
            working.append(metrics["ProcessTime"])
            tab.close()
    size = page.stat().st_size / 1e6
    print(
        f"The page of {size:.1f} MB opens in {median(elapsed):.2f} s, and {median(working):.2f} CPU seconds"
    )


def main(answers: int = 2000, sentences: int = 6) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_log(folder / "log.jsonl", answers, sentences)
        size = (folder / "log.jsonl").stat().st_size / 1e6
        print(f"{answers:,} answers of {sentences} sentences, in {size:,.0f} MB")
        model = "tiny.classifier(num_hidden_layers=1)"
        program = f"import sys; sys.path.append({str(TESTS)!r}); import tiny; tiny.save({model}, 'model')"
        subprocess.run([sys.executable, "-c", program], cwd=folder, check=True)
        run(
            "check",
            ["-m", "nlikit", "check", "model", "--file", "log.jsonl", "--by", "team", "--out", "out"],
            folder,
        )
        run("compare", ["-m", "nlikit", "compare", "out", "out", "--fail-below", "0"], folder)
        open_page(folder / "out/check.html")


if __name__ == "__main__":
    typer.run(main)
