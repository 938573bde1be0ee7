"""The rules that say what each column is good for."""

import statistics

import pytest

from tinygrad_lite.models.tables import csvfile, examples

XS = [i * 7 % 11 for i in range(40)]
YS = [i % 2 for i in range(40)]


def read(table, **choices):
    """Read a table that is given as a dict of columns."""
    rows = [table, *zip(*table.values(), strict=True)]
    with open("f.csv", "w", encoding="utf-8") as file:
        file.writelines(",".join(map(str, row)) + "\n" for row in rows)
    return examples.read(csvfile.CsvFile("f.csv"), examples.Choices(**choices))


def test_text_is_one_hot_and_stays_unscaled(folder):
    found = read({"c": ["red", "none", "RED ", "", "none", "red"], "y": YS[:6]})
    assert found.schema.input_names() == ["c = none", "c = red"] and found.gaps == {"c": 1}
    assert [row[:2] for row in found.rows] == [(0, 1), (1, 0), (0, 1), (0.4, 0.6), (1, 0), (0, 1)]


@pytest.mark.parametrize("standardize", [True, False])
def test_a_gap_is_filled_with_the_mean_and_only_a_row_with_no_label_is_skipped(standardize, folder):
    found = read({"x": [1, "?", 5, 99, "-"], "y": [0, 1, 1, "", 0]}, standardize=standardize)
    assert list(found.rows.columns[0]) == ([-1, 0, 1, 0] if standardize else [1, 3, 5, 3])
    assert (found.gaps, found.unlabelled, list(found.lines)) == ({"x": 2}, 1, [2, 3, 4, 6])


def test_nothing_is_fitted_to_the_held_out_rows(folder):
    table = {"x": [2**i for i in range(20)], "c": list("abcdefghijklmnopqrst"), "y": XS[:20]}
    found = read(table, holdout=0.25, features=["x", "c"])
    (x, c), kept = found.schema.columns, [line - 2 for line in found.lines]
    assert (len(kept), len(found.held_out)) == (15, 5)
    assert x.fill == x.mean == pytest.approx(statistics.mean(2**i for i in kept))
    assert c.values == [table["c"][i] for i in kept]
    assert found.schema.label.deviation == pytest.approx(statistics.pstdev(XS[i] for i in kept))


@pytest.mark.parametrize(
    ("name", "column", "reason"),
    [
        *[(name, XS, "an ID") for name in ("id", "ID", "user_id", "PassengerId", "Unnamed: 0")],
        ("sample", range(101, 141), "row numbers"),
        ("", XS, "an ID"),
        ("name", [f"person {i}" for i in range(40)], "text with many values"),
        ("ticket", [f"A{i}" if i % 4 == 0 else i * i for i in range(40)], "numbers mixed with"),
        ("same", ["a"] * 40, "one value"),
        ("blank", ["NA"] * 40, "empty"),
    ],
)
def test_a_useless_column_is_left_out_unless_it_is_named(name, column, reason, folder):
    table = {name: column, "x": XS, "y": YS}
    found = read(table)
    assert found.schema.features == ["x"] and next(iter(found.left_out.values())).startswith(reason)
    if reason != "empty":
        assert read(table, features=["1"]).schema.positions == [0, 2]


@pytest.mark.parametrize("name", ["acid", "PAID", "idle", "valid", "body mass index"])
def test_a_name_that_only_looks_like_an_id_is_kept(name, folder):
    assert read({name: XS, "y": YS}).schema.features == [name]


def test_a_count_is_kept_if_there_is_nothing_else(folder):
    assert read({"day": range(40), "y": XS}).schema.features == ["day"]


def test_a_few_numbers_and_words_are_text(folder):
    assert read({"n": [0, 1, 2, "3+"] * 10, "y": YS}).schema.columns[0].values == [*"012", "3+"]


def test_one_stray_word_in_a_long_column_is_an_error(folder):
    with pytest.raises(ValueError, match='line 3203, column "x": "six" is not a number'):
        read({"x": [*XS * 80, 5, "six"], "y": [*YS * 80, 0, 1]})


@pytest.mark.parametrize(
    ("labels", "choices", "classes"),
    [
        (["c", "a", "B"], {}, ["a", "B", "c"]),
        ([10, 9, "9.0", 2, "-"], {}, ["2", "9", "10"]),
        (range(10), {}, list("0123456789")),
        ([0.5, 1.5], {}, ["0.5", "1.5"]),
        (range(11), {}, []),
        ([0.5, 1, 2], {}, []),
        ([0.5, 1, 2], {"task": "classify"}, ["0.5", "1", "2"]),
        ([0, 1], {"task": "regress"}, []),
        (range(20), {"positive": "5"}, ["not 5", "5"]),
        (["no", "yes"], {"positive": "NO"}, ["yes", "no"]),
    ],
)
def test_the_label_decides_the_kind_of_output(labels, choices, classes, folder):
    labels = list(labels) * 2
    assert read({"x": XS[: len(labels)], "y": labels}, **choices).schema.classes == classes


@pytest.mark.parametrize(
    ("zero", "one"),
    [("2", "4"), ("9", "10"), ("-1", "1"), ("False", "true"), ("+", "-"), ("a", "none")],
)
def test_the_later_class_counts_as_one(zero, one, folder):
    assert list(read({"x": [1, 2], "y": [one, zero]}).rows.columns[-1]) == [1, 0]


def test_a_label_of_names_is_refused(folder):
    with pytest.raises(ValueError, match="more than 100 classes"):
        read({"x": XS * 3, "y": [f"person {i}" for i in range(120)]})


def test_a_dash_among_numeric_labels_is_a_gap_and_not_one_of_the_rest(folder):
    found = read({"x": XS[:4], "y": [1, 2, "-", 3]}, positive="2")
    assert (list(found.rows.columns[-1]), found.unlabelled) == ([0, 1, 0], 1)


def test_words_in_up_to_a_twentieth_of_a_column_are_slips_and_more_make_it_text(folder):
    def with_words(count):
        return read({"x": ["six"] * count + (XS * 3)[count:100], "y": (YS * 3)[:100]})

    with pytest.raises(ValueError, match='line 2, column "x": "six" is not a number'):
        with_words(5)
    assert "x = six" in with_words(6).schema.input_names()


@pytest.mark.parametrize(("count", "features"), [(50, ["town", "x"]), (51, ["x"])])
def test_text_with_over_fifty_values_is_left_out_even_if_they_repeat(count, features, folder):
    towns = [f"town {i % count}" for i in range(200)]
    assert read({"town": towns, "x": XS * 5, "y": YS * 5}).schema.features == features


@pytest.mark.parametrize(("rows", "features"), [(19, ["n", "x"]), (20, ["x"])])
def test_a_count_is_taken_for_row_numbers_from_twenty_rows_on(rows, features, folder):
    assert read({"n": range(rows), "x": XS[:rows], "y": YS[:rows]}).schema.features == features
