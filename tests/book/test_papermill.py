import json
import os
import shutil
import signal
import subprocess
import sys

import nbformat
import pytest
import yaml
from jupyter_client.provisioning import LocalProvisioner

from nlikit.errors import InputError
from nlikit.notebook import check_parameters, flag, paths
from nlikit.runs.plan import work_of
from nlikit.runs.profile import bundled_project
from nlikit.tools import book

ROOT = bundled_project()
REPLAY = ["-p", "mode", "replay", "-p", "methods", "overlap BiasProd", "-p", "seeds", "[0, 1]"]


def papermill(chapter, *arguments, cwd):
    command = ["papermill", ROOT / "notebooks" / f"{chapter}.ipynb", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, cwd=cwd)


def shown(notebook):
    nbformat.validate(notebook)
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)


def test_with_an_output_path_and_a_profile_from_a_file(tmp_path):
    done = papermill("02_debias", "out.ipynb", "-f", ROOT / "params/cpu.yaml", *REPLAY, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    text = shown(nbformat.read(tmp_path / "out.ipynb", 4))
    assert "Medians of 2 seeds" in text and "overlap BiasProd" in text and "length ReW" not in text


def test_the_short_form_writes_a_valid_notebook_to_standard_output(tmp_path):
    recorded = ["-p", "profile", "cpu", "-p", "mode", "replay"]
    done = papermill("03_augment", "-p", "method", "paraphrase", *recorded, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    text = shown(nbformat.reads(done.stdout, 4))
    assert "Measured by nlikit on real corpora" in text and "paraphrase" in text and "\nsynonym" not in text


def test_a_misspelt_parameter_fails_in_the_first_cells_and_names_the_choices(tmp_path):
    done = papermill("03_augment", "out.ipynb", "-p", "metod", "paraphrase", cwd=tmp_path)
    assert done.returncode != 0
    assert "Did you mean 'method'" in done.stderr and 'encountered at "In [3]"' in done.stderr


def test_a_misspelt_method_fails_before_any_work():
    with pytest.raises(InputError, match="swap, synonym, mlm, paraphrase, all"):
        work_of(ROOT / "notebooks/03_augment.ipynb", {"method": "paraphase"})


def test_a_parameter_in_another_letter_case_is_refused():
    with pytest.raises(InputError, match="Did you mean 'profile'"):
        check_parameters(["", "profile = 'demo'", "# Parameters\nProfile = 'cpu'\n", "start()"])


def test_flags_and_lists_are_parsed_as_meant():
    assert [flag("x", value) for value in ("false", False, "True", True)] == [False, False, True, True]
    assert paths("a.csv,b c.csv") == paths('["a.csv", "b c.csv"]') == ["a.csv", "b c.csv"]
    assert paths("ann #1.csv") == ["ann #1.csv"] and paths("01,02") == ["01", "02"]
    with pytest.raises(InputError, match="true, false"):
        flag("x", "maybe")


def test_a_raising_cell_fails_the_build(tmp_path, nlikit_command, monkeypatch):
    assert nlikit_command("init", tmp_path)[0] == 0
    assert nlikit_command("init", tmp_path)[0] == 2
    path = tmp_path / "notebooks/01_benchmark.ipynb"
    notebook = json.loads(path.read_text())
    notebook["cells"][1]["source"].append("\n1 / 0")
    path.write_text(json.dumps(notebook))
    monkeypatch.chdir(tmp_path)
    status, _, messages = nlikit_command("book")
    assert status == 2 and "ZeroDivisionError" in messages
    assert "NLIKIT_PROJECT" not in os.environ and not (tmp_path / "_build/html").exists()


def test_another_tools_build_is_left_alone(tmp_path, nlikit_command, monkeypatch):
    (tmp_path / "_build/html").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    status, _, messages = nlikit_command("book")
    assert status == 2 and "not made by nlikit" in messages


def test_a_chapter_that_an_older_profile_lacks_is_left_out_and_says_so(tmp_path, caplog):
    profile = yaml.safe_load((ROOT / "params/demo.yaml").read_text())["profile"]
    del profile["merge"]
    page = shutil.copy(ROOT / "notebooks/04_merge.ipynb", tmp_path / "page.ipynb")
    assert work_of(page, {"profile": profile}) == []
    book._run(page, {"profile": profile})
    title, note = nbformat.read(page, 4).cells
    assert title.source.startswith("# 4.") and "no section `merge`" in note.source
    assert "page.ipynb is not run" in caplog.text


def one_cell(path, code):
    notebook = nbformat.read(ROOT / "notebooks/01_benchmark.ipynb", 4)
    notebook.cells = [nbformat.v4.new_code_cell(code)]
    nbformat.write(notebook, path)
    return path


def test_the_kernel_is_nlikits_python_whatever_python3_is(tmp_path, monkeypatch):
    (other := tmp_path / "kernels/python3").mkdir(parents=True)
    (other / "kernel.json").write_text(
        json.dumps({"argv": ["false"], "display_name": "", "language": "python"})
    )
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    page = one_cell(tmp_path / "page.ipynb", "import sys\nsys.prefix")
    subprocess.run(["papermill", page, page], stdin=subprocess.DEVNULL, capture_output=True, check=True)
    assert shown(nbformat.read(page, 4)) == repr(sys.prefix)


def test_a_kernel_that_dies_gives_one_sentence(tmp_path):
    with pytest.raises(InputError, match="died, as it does when memory runs out"):
        book._run(one_cell(tmp_path / "page.ipynb", "import os\nos._exit(1)"), {})


def test_a_replayed_notebooks_warnings_are_shown_and_its_kernel_ends_uninterrupted(
    tmp_path, capfd, monkeypatch
):
    signals = []

    async def spy(self, number):
        signals.append(number)

    monkeypatch.setattr(LocalProvisioner, "send_signal", spy)
    code = f"""import atexit, pathlib, warnings
from nlikit.notebook import start
start("demo", "replay", None, None)
import tqdm.auto
atexit.register(pathlib.Path({str(tmp_path / "ended")!r}).touch)
warnings.warn("Mind the gap.")"""
    book._run(one_cell(tmp_path / "page.ipynb", code), {"mode": "replay"})
    messages = capfd.readouterr().err
    assert "UserWarning: Mind the gap." in messages and "IProgress" not in messages
    assert signal.SIGINT not in signals and (tmp_path / "ended").exists()
