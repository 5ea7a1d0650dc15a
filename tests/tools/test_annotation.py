import pandas as pd
import pytest
import tiny

from nlikit.chapters.augment import annotation
from nlikit.chapters.augment.quality import fleiss_kappa, majority, vote_table
from nlikit.data.files import read_table, write_table
from nlikit.errors import InputError

E, N, C = "entailment", "neutral", "contradiction"
AWKWARD = ["=1+1", "</script><b>bold</b>"]
TABLES = {"swap": tiny.PAIRS.head(2).assign(premise=AWKWARD), "mlm": tiny.PAIRS.tail(2)}


@pytest.fixture
def key(tmp_path):
    key = annotation.answer_key({method: table.label for method, table in TABLES.items()})
    annotation.write_task(key, TABLES, tmp_path / "task")
    return key


def test_majority_ties_and_kappa():
    votes = pd.DataFrame([[E, E, E], [E, E, N], [E, N, C], [C, C, C]])
    assert majority(votes).fillna("tie").tolist() == [E, E, "tie", C]
    observed, expected = (1 + 1 / 3 + 0 + 1) / 4, (6**2 + 2**2 + 4**2) / 12**2
    assert fleiss_kappa(votes) == pytest.approx((observed - expected) / (1 - expected))


def test_the_sheet_is_blind_and_its_labels_come_back(key, tmp_path):
    sheet = read_table(tmp_path / "task/for_annotators/sheet.xlsx")
    assert list(sheet) == ["item", "premise", "hypothesis", "label"]
    assert set(sheet.label) == {""} and set(AWKWARD) <= set(sheet.premise)
    assert key.method.tolist() != ["swap", "swap", "mlm", "mlm"]
    truth = pd.concat(TABLES.values()).set_index("premise").label
    write_table(sheet.assign(label=sheet.premise.map(truth).str.upper())[::-1], tmp_path / "a.xlsx")
    write_table(sheet.assign(label="e"), tmp_path / "b.csv")
    cells = vote_table(key, annotation.read_votes(key, [tmp_path / "a.xlsx", tmp_path / "b.csv"]), "").cells
    assert cells.ties.to_dict() == {"mlm": 2, "swap": 0}
    assert [cell.text for cell in cells["majority agrees"]] == ["0.0", "100.0"]


def test_faulty_labels_are_named_by_row(key, tmp_path):
    items = [*key.index[:3], key.index[0], "q0000-1"]
    write_table(pd.DataFrame({"item": items, "label": [E, "", "nuetral", E, E]}), tmp_path / "a.csv")
    with pytest.raises(InputError, match=r"csv, row 4 .*'nuetral'; row 5 repeats .*; row 6 is from another"):
        annotation.read_votes(key, [tmp_path / "a.csv", tmp_path / "b.csv"])


def files_of(key, folder, **labels):
    for name, given in labels.items():
        write_table(pd.DataFrame({"item": key.index[: len(given)], "label": given}), folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in labels]


def test_an_incomplete_file_gives_the_labels_that_it_has(key, tmp_path, caplog):
    votes = annotation.read_votes(key, files_of(key, tmp_path, a=[E, N, C, E], b=[E, "", N], c=[N, N]))
    assert votes.index.tolist() == key.index[:3].tolist()
    assert votes.fillna("").to_numpy().tolist() == [[E, E, N], [N, "", N], [C, N, ""]]
    assert [message.removeprefix(f"{tmp_path}/") for message in caplog.messages] == [
        "b.csv has no label for 2 of the 4 items.",
        "c.csv has no label for 2 of the 4 items.",
        "Only the 3 of the 4 items that have two labels or more are used.",
    ]
    with pytest.raises(InputError, match="No item has the labels of two"):
        annotation.read_votes(key, files_of(key, tmp_path, a=[E, N], b=["", "", "", ""]))


def test_missing_labels_count_neither_for_nor_against(key, tmp_path):
    votes = pd.DataFrame([[E, E, E], [N, None, N], [C, E, None]])
    observed, expected = 2 / 3, (1 / 2) ** 2 + (1 / 3) ** 2 + (1 / 6) ** 2
    assert fleiss_kappa(votes) == pytest.approx((observed - expected) / (1 - expected))
    right = key.label.tolist()
    cells = vote_table(
        key, annotation.read_votes(key, files_of(key, tmp_path, a=right, b=right[:3])), ""
    ).cells
    assert cells["items"].sum() == 3 and {cell.text for cell in cells["majority agrees"]} == {"100.0"}
