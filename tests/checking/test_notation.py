import pytest

from nlikit.checking.notation import with_numbers_as_in, with_times_in_words


@pytest.mark.parametrize(
    "written, words",
    [
        ("17:45", "5:45 PM"),
        ("09:05", "9:05 AM"),
        ("00:30", "12:30 AM"),
        ("12:00–24:00", "12:00 PM to 12:00 AM"),
        ("8:30 to 21:30", "8:30 AM to 9:30 PM"),
        ("9:0-21:0", "9:00 AM to 9:00 PM"),
        ("2023-09-01", "September 1, 2023"),
        ("2023/11/21", "November 21, 2023"),
        ("25/09/2024", "September 25, 2024"),
        ("25.9.2024", "September 25, 2024"),
        ("09/25/2024", "September 25, 2024"),
        ("2023-09-21 19:38:33", "September 21, 2023, 7:38 PM"),
        ("2023-09-21T02:03:11.250+02:00", "September 21, 2023, 2:03 AM"),
        ("2023-09-21 7:30", "September 21, 2023"),
    ],
)
def test_a_date_or_a_time_is_followed_by_its_words(written, words):
    assert with_times_in_words(f"It is {written}.") == f"It is {written} ({words})."


@pytest.mark.parametrize(
    "written",
    [
        *("7:30", "11:30-2:30", "05:45 pm", "05:45p.m.", "21:0", "13:05:10", "25:30", "10.0.0.1:20:30"),
        *("03/04/2024", "2023-13-01", "2023-09-32", "A-2023-09-21", "2023-09-21-7"),
        "example.org/2023/09/21/news",
    ],
)
def test_what_is_no_time_or_could_be_two_stays_as_it_is(written):
    assert with_times_in_words(f"It is {written}.") == f"It is {written}."


def test_one_late_hour_shows_the_clock_of_its_sentence():
    assert with_times_in_words("At 7:30 and 19:30.") == "At 7:30 (7:30 AM) and 19:30 (7:30 PM)."


@pytest.mark.parametrize(
    "claimed, written, read",
    [
        ("1,240", "1240", "1,240"),
        ("1240", "1,240", "1240"),
        ("$4.2 million", "$4,200,000.00", "$4.2 million"),
        ("500,000", "0.5 million", "500,000"),
        ("1,420", "1240", "1240"),
        ("4.2 million", "4,230,000", "4,230,000"),
        ("4.2 billion", "4.2 million", "4.2 million"),
        ("1,240", "1240 million", "1240 million"),
        ("1,240", "01240", "01240"),
        ("1,240", "555-1240", "555-1240"),
        ("1.10", "1.1", "1.1"),
    ],
)
def test_only_an_equal_number_takes_the_claims_spelling(claimed, written, read):
    assert with_numbers_as_in(f"It was {claimed}.", f"It is {written}.") == f"It is {read}."
