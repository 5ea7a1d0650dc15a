# ruff: noqa: RUF001
import gzip

import pandas as pd
import pytest

from nlikit.data.files import read_lines, read_pairs, read_table
from nlikit.errors import InputError

ROWS = [
    ["The café is open, at last.", 'It says "open".', "entailment"],
    ["It costs €5; that’s all.", "It is\nfree.", "contradiction"],
    ["Dogs run.", "They race.", "neutral"],
]
CLEAN = (
    "premise,hypothesis,label\n"
    '"The café is open, at last.","It says ""open"".",entailment\n'
    '"It costs €5; that’s all.","It is\nfree.",contradiction\n'
    "Dogs run.,They race.,neutral\n"
)
TSV_HEADER = "premise\thypothesis\tlabel\n"


def delimited_by(delimiter):
    return "".join(
        delimiter.join('"' + cell.replace('"', '""') + '"' if cell[-1] == "." else cell for cell in row)
        + "\n"
        for row in [["premise", "hypothesis", "label"], *ROWS]
    )


def line_ends(end):
    return CLEAN.replace("\n", end).replace(f"is{end}free", "is\nfree")


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    **{name: CLEAN.encode(name) for name in ("utf-16", "utf-32", "cp1252")},
    "big-endian utf-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "gzip under a plain name": gzip.compress(CLEAN.encode("utf-16")),
    **{f"delimiter {delimiter!r}": delimited_by(delimiter) for delimiter in (";", "\t", "|", ", ")},
    "sep line": "sep=^\n" + delimited_by("^"),
    "crlf": line_ends("\r\n"),
    "cr": line_ends("\r"),
    "no final line end": CLEAN.rstrip(),
    "ctrl-z": CLEAN + "\x1a",
    "empty rows": "\n,,\n" + CLEAN.replace("Dogs", "\n  \n,,\nDogs") + ",,\n\n",
    "title": "My pairs\n\n" + CLEAN,
    "title and notes": '"Pairs" of May,,\nExported,1 May,by Ann\n,,\n' + CLEAN,
    "trailing delimiters": line_ends(",\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "padded header": CLEAN.replace("premise,hypothesis,label", " PREMISE ,Hypothesis,Gold Label"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_table(saved, way):
    path = saved(SAVED_AS[way])
    assert read_pairs(path).to_numpy().tolist() == ROWS
    if way != "title and notes":
        assert read_table(path).to_numpy().tolist() == ROWS


def test_a_clean_file_draws_no_warning_and_a_guess_does(saved, caplog):
    read_pairs(saved(CLEAN))
    assert not caplog.messages
    read_pairs(saved(("My pairs\n" + CLEAN).encode("cp1252")))
    assert "Windows-1252. If this looks wrong, save it as UTF-8: 'café', '€5'" in caplog.messages[0]
    assert "skipped 1 row (line 1) above the header, starting 'My pairs'" in caplog.messages[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["é", "it’s", "“Hi” – €5…", "a\xa0b", "été créé", "CAFÉ’S é", "{[<$%^&*>]}" * 9]
)
def test_a_short_file_is_not_taken_for_another_encoding(saved, encoding, text):
    path = saved(f"premise,hypothesis,label\n{text},b,n\n".encode(encoding))
    assert read_pairs(path)["premise"].tolist() == [text]


@pytest.mark.parametrize("text", ["\x1b[31mred\x1b[0m", "Ã© â€™", "e\u0301\u0301 😀😀\u200b" * 9, "狗在跑步"])
def test_valid_utf_8_is_read_as_such_however_odd_it_looks(saved, caplog, text):
    assert read_table(saved(f"a,b\n{text},c\n"))["a"].tolist() == [text]
    assert not caplog.messages


FROM_WINDOWS = {
    "Polish": ("Windows-1250", "Mężczyzna gra na gitarze w ogrodzie.", "Ktoś gra głośno."),
    "Czech": ("Windows-1250", "Dítě běží přes louku.", "Někdo je venku."),
    "Turkish": ("Windows-1254", "Adam bahçede gitar çalıyor.", "Kadın dışarıda şarkı söylüyor."),
    "Russian": ("Windows-1251", "Собака бежит по траве.", "Животное движется."),
    "Greek": ("Windows-1253", "Ένας άντρας παίζει κιθάρα.", "Κάποιος παίζει μουσική."),
    "French": ("Windows-1252", "Un élève boit un café à côté.", "Il a déjà bu."),
    "German": ("Windows-1252", "Die Straße ist schön grün.", "Dort stehen Bäume."),
    "Spanish": ("Windows-1252", "El niño está aquí.", "¿Dónde está él?"),
    "Japanese": ("CP932", "男性がギターを弾いている。", "誰かが音楽を演奏している。"),
}


@pytest.mark.parametrize("rows", [1, 300])
@pytest.mark.parametrize("language", FROM_WINDOWS)
def test_a_file_from_windows_is_read_in_its_code_page(saved, caplog, language, rows):
    encoding, premise, hypothesis = FROM_WINDOWS[language]
    text = "premise;hypothesis;label\r\n" + f"{premise};{hypothesis};neutral\r\n" * rows
    pairs = read_pairs(saved(text.encode(encoding)))
    assert pairs.to_numpy().tolist() == [[premise, hypothesis, "neutral"]] * rows
    assert "not UTF-8, so read as" in caplog.text


def test_an_accent_far_down_a_utf_8_file_is_seen(saved):
    text = "a,b\n" + "A dog runs.,It moves.\n" * 20_000 + "café,b\n"
    assert read_table(saved(text))["a"].iloc[-1] == "café"


@pytest.mark.parametrize("content", [CLEAN.encode("utf-16-le"), CLEAN.encode("utf-16")[:-1]])
def test_garbled_text_is_refused(saved, content):
    with pytest.raises(InputError, match="not text in a known encoding"):
        read_table(saved(content))


def test_a_long_file_with_one_stray_byte_shows_what_became_of_its_accents(saved, caplog):
    read_table(saved(("a,b\n" + "A dog runs.,It moves.\n" * 500 + "café,b\n").encode() + b"na\xefve,b\n"))
    assert "save it as UTF-8: 'cafÃ©', 'naïve'" in caplog.text


@pytest.mark.parametrize(
    "rows",
    [
        [["a", "b"], ['"Stop, he said', "c"], ["d", "e"]],
        [['"Stop," he said.', "b"], ["c", 'a 5" nail']],
        [['"Stop', "b"], ["c", "d"], ['thief"', "e"]],
        [['"Stop', 'thief"'], ["c", "d"]],
        [['"Stop."', "b"], ["c", "d"]],
        [['"Stop, thief."', "b"], ["Well, no.", "d"]],
    ],
)
def test_quotes_in_a_corpus_tsv_are_text(saved, rows):
    content = TSV_HEADER + "".join("\t".join([*row, "neutral\n"]) for row in rows)
    assert read_pairs(saved(content, "a.tsv"))[["premise", "hypothesis"]].to_numpy().tolist() == rows


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ('"""Stop."""', '"Stop."'),
        ('"two\nlines"', "two\nlines"),
        ('"a\ttab"', "a\ttab"),
        ('"Stop, thief."', "Stop, thief."),
    ],
)
def test_quotes_in_a_spreadsheet_tsv_are_syntax(saved, written, text):
    path = saved(f"{TSV_HEADER}a\tb\tn\nc\t{written}\tn\n", "a.tsv")
    assert read_pairs(path)["hypothesis"].tolist() == ["b", text]


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ('"Stop."\tb\tn\n', "were kept as text"),
        ('"Stop, thief."\tb\tn\n', "were removed"),
        ('"a ""b"""\tb\tn\n"Stop\tb\tn\n', "and others are not"),
    ],
)
def test_doubtful_quotes_draw_a_warning(saved, caplog, body, warning):
    read_pairs(saved(TSV_HEADER + body, "a.tsv"))
    assert warning in caplog.text


def test_stray_quotes_in_a_csv_never_swallow_rows_silently(saved, caplog):
    with pytest.raises(InputError, match="line 3 has a quote that is not closed"):
        read_pairs(saved('premise,hypothesis,label\na,b,n\n"c,d,n\ne,f,n\n'))
    read_pairs(saved('premise,hypothesis,label\na,b,n\n"c,d,n\ne",f,n\n'))
    assert "look like whole rows in 1 row (line 3)" in caplog.text


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "paragraphs",
    [
        [
            "At dawn, as ever, he left; she stayed; it rained.",
            "",
            "Later, alone, she read; he ran; it ended.",
        ],
        ["It cost 1,250,000 in all.", '"Well," he said, "no," and left.'],
    ],
)
def test_paragraphs_in_a_cell_draw_no_warning(tmp_path, caplog, delimiter, end, paragraphs):
    table = pd.DataFrame({"premise": end.join(paragraphs), "hypothesis": [end.join(paragraphs), "b"]})
    table.assign(label="e").to_csv(tmp_path / "a.csv", sep=delimiter, index=False, lineterminator=end)
    pd.testing.assert_frame_equal(read_pairs(tmp_path / "a.csv"), table.assign(label="entailment"))
    assert not caplog.messages


@pytest.mark.parametrize("annotators_in_header", [1, 5])
def test_ragged_glue_rows_keep_their_gold_label(saved, annotators_in_header):
    ids = ["index", "captionID", "pairID", "parse1", "parse2", "parse3", "parse4"]
    annotators = [f"label{number + 1}" for number in range(annotators_in_header)]
    rows = [
        [*ids, "sentence1", "sentence2", *annotators, "gold_label"],
        [*ids, "a", "b", "neutral", "entailment"],
        [*ids, "c", "d", *["neutral"] * 5, "contradiction"],
    ]
    assert [len(row) for row in rows[1:]] == [11, 15]
    pairs = read_pairs(saved("\n".join(map("\t".join, rows)), "dev.tsv"))
    assert pairs["label"].tolist() == ["entailment", "contradiction"]
    assert pairs["label5"].tolist() == ["", "neutral"]


def test_a_long_row_is_refused_and_a_short_one_reported(saved, caplog):
    with pytest.raises(InputError, match="line 6 has 4 cells, but the header has 3"):
        read_table(saved(CLEAN + "Well, no.,Yes.,neutral\n"))
    assert read_table(saved(CLEAN + "No.,Yes.\n")).iloc[-1].tolist() == ["No.", "Yes.", ""]
    assert "last cells of 1 row (line 6) are missing" in caplog.text


def test_cells_stay_text_and_every_column_gets_a_name(saved):
    table = read_table(saved(",a,a,b,\n007,1.50,TRUE,,\n"))
    assert table.to_dict("records") == [{"column 1": "007", "a": "1.50", "a (2)": "TRUE", "b": ""}]


def test_decimal_commas_do_not_hide_semicolons(saved):
    assert read_table(saved("x;y\n1,5;2,5\n3,5;4,5\n")).to_dict("list") == {
        "x": ["1,5", "3,5"],
        "y": ["2,5", "4,5"],
    }


@pytest.mark.parametrize("pack", [str.encode, lambda text: gzip.compress(text.encode("utf-16"))])
def test_lines_split_only_at_real_line_ends(saved, pack):
    path = saved(pack("a\u2028b\x85c\x0cd\r\n\ne\rf\n"), "labels.txt")
    assert read_lines(path) == ["a\u2028b\x85c\x0cd", "", "e", "f"]
