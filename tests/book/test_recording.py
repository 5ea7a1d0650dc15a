import pkgutil

from nlikit import chapters
from nlikit.runs.profile import bundled_project
from nlikit.runs.store import Store
from nlikit.spec import Spec
from nlikit.study import Study

RECORDING = Store(bundled_project() / "book" / "results")


def test_the_recording_is_whole_small_and_holds_no_corpus_text():
    files, entries = list(RECORDING.folder.glob("*/*")), list(RECORDING)
    assert {RECORDING.path(entry.record.spec) for entry in entries} == set(files)
    assert sum(path.stat().st_size for path in files) < 16e6
    with_text = [entry.record.spec for entry in entries if {"premise", "hypothesis"} & set(entry.table)]
    assert {(spec["kind"], spec["rows"]["data"]["kind"]) for spec in with_text} == {("Examples", "Written")}


def test_the_recorded_rows_are_those_that_todays_code_draws(shared):
    live, replay = Study("cpu", data_dir=shared / "data"), Study("cpu", mode="replay")
    for rows in live.sets("PI-CD,PI-SP,IS-SD,LI-LI,LI-TS,ST,generalisation,MNLI"):
        assert rows.test_set(live).same_rows(replay.test_set(rows)), rows.name


def kinds(base=Spec):
    for kind in base.__subclasses__():
        if kind.__module__.startswith("nlikit."):
            yield kind.spec_kind, kind
            yield from kinds(kind)


def rebuilt(described, classes):
    if isinstance(described, list):
        return [rebuilt(item, classes) for item in described]
    if not isinstance(described, dict):
        return described
    fields = {name: rebuilt(value, classes) for name, value in described.items()}
    if "version" not in described:
        return fields
    kind = classes[described["kind"]]
    return kind(**{name: value for name, value in fields.items() if name in kind.model_fields})


def test_every_recorded_key_is_what_todays_classes_give():
    for module in pkgutil.walk_packages(chapters.__path__, "nlikit.chapters."):
        pkgutil.resolve_name(module.name)
    classes = dict(kinds())
    for entry in RECORDING:
        described = {name: value for name, value in entry.record.spec.items() if name != "generated"}
        assert rebuilt(described, classes).describe() == described
