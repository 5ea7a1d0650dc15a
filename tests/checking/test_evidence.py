"""What the model is given to read of the documents. No test here needs a model."""

import json
import textwrap

import pytest

from nlikit.checking.evidence import Document
from nlikit.checking.fitting import always_fits
from nlikit.checking.windows import WindowSize, windows_for
from nlikit.data.answers import Passage
from nlikit.data.corpora import Corpora


def whole(*passages):
    document = Document(passages)
    return document.premise(range(len(document.sentences)))


def window(passages, claim, sentences=1, characters=0):
    return windows_for(Document(passages), claim, [WindowSize(sentences, characters)], always_fits)[0].premise


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee paid $3.5 million in the U.S. last year. ", "He left."],
        ["他走了。", "她来了\uff01", "好。"],
        ["किसान खेत पर गया। ", "दुकान बंद है।"],
        ["It is\na museum that opened in\n1931.\n", "Nobody believes\nSmith took the money."],
        ["The police deny\nSmith took the money from the till on Friday night."],
        ["It is false that the\n\nmayor resigned. ", "He worked for Dr.\r\nLee until May\r\n1931."],
        ["Opening hours\n", "The library opens at nine on weekdays and at ten on weekends."],
        ["Im 19. Jahrhundert war das Haus eine Schule. ", "Der Eintritt ist frei."],
    ],
)
def test_sentences(sentences):
    assert [one.text for one in Document(["".join(sentences)]).sentences] == list(map(str.strip, sentences))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The well-\nknown ferry is can-\ncelled.", "The well-known ferry is cancelled."),
        ("It covers:\n- Fire\n\nIt does not cover:\n- Floods", "It covers fire. It does not cover floods."),
        ("It excludes the following.\n\n(a) floods; and\n(b) war.", "It excludes floods. It excludes war."),
        ("There is no proof that\nPage 3 of 10\nSmith stole.", "There is no proof that Smith stole."),
        ("It takes 10-\n20 days, pre-\nand post-war.", "It takes 10-20 days, pre- and post-war."),
        ("Q: Is parking free?\nA: No.\n\nQ: Is wifi free?\nA: Yes.", "Parking is not free. Wifi is free."),
        ("| Feature | Basic | Pro |\n|-|-|-|\n| SSO | ❌ | ✅ |", "Basic: no SSO. Pro: SSO: yes."),
        ("<table><tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr><td>2", "A: x, B: 1. A: x, B: 2."),
        ('{"allergens": "none", "country": "NO"}', "Allergens: none. Country: NO."),
        ("Exclusions\nFloods\nWar", "Exclusions: Floods. Exclusions: War."),
        ("<h2>Not sold</h2><ul><li><p>Milk</p><li>Eggs</ul>", "Not sold: Milk. Not sold: Eggs."),
        (
            "# Pro\n\nMeals are free.\n\n# Basic\n\nMeals cost $5.",
            "Pro: Meals are free. Basic: Meals cost $5.",
        ),
        ("| Town | Wifi |\n|-|-|\n| Brisk | No |", "Town: Brisk, No wifi."),
        ("Town\tFounded\nBrisk\t1905", "Town: Brisk, Founded: 1905."),
        ("Town,Founded,Size\nBrisk,1905,17", "Town: Brisk, Founded: 1905, Size: 17."),
        ("<table><tr><th>Town<th>Founded<tr><td>Brisk<td>1905", "Town: Brisk, Founded: 1905."),
        ("<p>Open &lt; 5.<!-- Shut. --><script>shut()</script><span hidden>Shut.</span></p>", "Open < 5."),
        ("It is open.\n\n<!-- It is shut.\n\nIt is gone. -->", "It is open."),
        ("It opened in 1931.[12] It is big.", "It opened in 1931. It is big."),
    ],
)
def test_a_document_is_read_as_plain_sentences(text, expected):
    assert whole(text).lower() == expected.lower()


@pytest.mark.parametrize("write", [json.dumps, repr, lambda record: json.dumps(record, indent=2)])
def test_a_record_is_read_field_by_field_and_a_null_is_no_denial(write):
    record = {"name": "Rio", "OutdoorSeating": False, "live_music": None, "parking": {"lot": True}}
    assert whole(write(record)) == "Rio: Name: Rio. No outdoor seating. parking: Lot: yes."


def test_a_record_may_be_cut_short_or_follow_some_words():
    assert whole('{"pool": false, "note": "It is big. It is') == "No pool. note: It is big. It is."
    assert whole('It is a hotel.\n\n{"pool": false}') == "It is a hotel. No pool."


def test_a_field_is_read_with_the_name_of_its_own_record():
    plans = json.dumps([{"name": "Basic", "price": 5}, {"name": "Pro", "price": 10}])
    assert window([plans], "The price is 10.") == "Pro: Price: 10."


def test_a_pronoun_comes_with_its_antecedent_and_follows_no_one_else():
    story = "Ben Tarn is a sculptor. Ada Voss is a painter. She paints ships. She was born in Oslo."
    assert window([story], "born in Oslo") == story.replace("She paints ships. ", "")
    chunks = ["Ben Tarn is a sculptor.", "He was born in Oslo."]
    assert window(chunks, "Ben Tarn was born in Oslo.", 2) == "He was born in Oslo. Ben Tarn is a sculptor."


def test_a_title_belongs_to_its_own_passage_alone():
    passages = [Passage("It opened in 1975.", title="Harbour Zoo"), Passage("Entry is free.")]
    assert whole(*passages) == "Entry is free. Harbour Zoo: It opened in 1975."


def test_each_further_sentence_covers_what_the_others_left_out():
    text = "The museum opened in 1931. The museum opened early in 1931. Cats purr. Entry is free."
    assert Document([text]).closest("The museum opened in 1931, and entry is free.", 2) == [0, 3]


def test_a_hyphen_does_not_hide_the_evidence():
    record = json.dumps({"WiFi": "free", "review": "It was fine."})
    assert window([record], "It has Wi-Fi.") == "WiFi: free."


def test_figures_are_read_in_the_answers_notation_and_shown_as_they_came():
    text = "On 2023-09-21 it sold 1240 tickets."
    (read,) = windows_for(Document([text]), "It sold 1,240 tickets.", [WindowSize(1)], always_fits)
    assert read.premise == "On 2023-09-21 (September 21, 2023) it sold 1,240 tickets."
    assert [evidence.text for evidence in read.evidence] == [text]


def test_a_window_fills_up_with_short_sentences_and_takes_no_copy():
    passages = ["Cats purr. Dogs bark.", "Dogs bark. Cows moo. Hens cluck."]
    assert window(passages, "Dogs bark, cats purr and cows moo.", 1, 35) == "Cats purr. Dogs bark. Cows moo."


@pytest.mark.parametrize("width", [40, 80])
def test_wrapping_real_articles_cuts_next_to_no_sentence(shared, width):
    articles = Corpora(shared / "more-data").load("ragtruth", "dev").query("task_type == 'Summary'").premise
    kept = total = 0
    for article in articles.unique()[:25]:
        line = " ".join(article.split())
        wrapped = textwrap.fill(line, width, break_on_hyphens=False, break_long_words=False)
        expected, given = ({(one.start, one.end) for one in Document([t]).sentences} for t in (line, wrapped))
        kept, total = kept + len(expected & given), total + len(expected)
    assert total > 500 and kept > 0.98 * total
