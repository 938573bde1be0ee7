"""Files as people save them must give the same rows as a clean one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygrad_lite.models.tables import csvfile, examples

CLEAN = "size,town,mass,sold\n1.5,Orléans,4000,yes\n-2.25,Tours,3500.5,no\n0.125,Blois,12,yes\n"
ROWS = [(1.5, 4000, 1), (-2.25, 3500.5, 0), (0.125, 12, 1)]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
BODY = CLEAN.split("\n", 1)[1]


def read(content, **choices):
    with open("f.csv", "wb") as file:
        file.write(content if isinstance(content, bytes) else content.encode())
    return examples.read(csvfile.CsvFile("f.csv"), examples.Choices(standardize=False, **choices))


VARIANTS = {
    "clean": CLEAN,
    "no header": BODY,
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r").strip(),
    "byte order mark": BODY.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": GERMAN,
    "decimal commas, no header": GERMAN.split("\n", 1)[1],
    "points in thousands": GERMAN.replace("4000", "4.000").replace("3500", "3.500"),
    "commas in thousands": CLEAN.replace("4000", '"4,000"'),
    "spaces after commas": CLEAN.replace(",", ", "),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "titles": "Sales of 2024\n\nDraft,,,\n" + CLEAN,
    "title, no header": "# exported\n" + BODY,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "letter case": CLEAN.replace("12,yes", "12, YES "),
    "pandas index": "".join(
        f"{i},{line}" for i, line in zip(["", 0, 1, 2], CLEAN.splitlines(True), strict=True)
    ),
    "quoted line break": CLEAN.replace("Tours", '"To,\nurs"'),
    "apostrophes": CLEAN.replace("Tours", "'s-Gravenhage").replace("Blois", "L'Aquila"),
    "aligned, with spaces at the ends": CLEAN.replace(",", "  ").replace("s\n", "s \n"),
    "trailing separators below the header": CLEAN.replace("s\n", "s,\n").replace("no\n", "no,\n"),
    "NumPy's header": "# " + CLEAN.replace(",", " "),
    "R's row names": CLEAN.replace("\n1.5", "\n1,1.5")
    .replace("\n-", "\n2,-")
    .replace("\n0", "\n3,0"),
    "rows with no label": CLEAN + "1,Sens,2,\n1,Sens,2,NA\n",
    "as many empty columns as full ones": CLEAN.replace("\n", ",,,,\n"),
    "empty columns in the header alone": CLEAN.replace("sold", "sold,,,,"),
    "comments with commas": "# by A, B, C, D\n# in 1, 2, 3, 4\n# x, y\n# x, y\n" * 3 + CLEAN,
    "comments above NumPy's header": "# by A, B, C, D\n# " + CLEAN,
    "a comment above semicolons": "# by A, B\n" + GERMAN,
    "more titles than rows": "Sales\nof the year\nin France\nDraft\nPage 1\n" + GERMAN,
    "one row with more separators": GERMAN.replace("no", "no;;"),
    "a total": CLEAN + "Total,,7512.5,2\n",
    "a total and a mean": CLEAN + ",TOTAL:,7512.5,2\nAverage,,2504\n",
    "per cent and money": CLEAN.replace("1.5", "1.5%").replace("4000", '"$4,000"'),
    "euros": GERMAN.replace("4000", "4.000 €").replace("-2,25", "-€2,25"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_as_the_clean_file(name, folder):
    assert list(read(VARIANTS[name]).rows) == ROWS


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.floats(-1e9, 1e9), st.integers(-999, 999)), min_size=2, max_size=8),
    st.sampled_from([",", ";", "\t", "|"]),
    st.booleans(),
)
def test_numbers_survive_any_separator(folder, rows, separator, header):
    rows = [(*row, i % 2) for i, row in enumerate(rows)]
    lines = [("a", "b", "y")] * header + rows
    assert list(read("\n".join(separator.join(map(str, line)) for line in lines)).rows) == rows


def test_columns_go_by_name_in_any_case_or_by_number(folder):
    found = read(CLEAN.encode("cp1252"), target="TOWN", positive="orléans", features=["3", " Size"])
    assert list(found.rows) == [(4000, 1.5, 1), (3500.5, -2.25, 0), (12, 0.125, 0)]
    assert (found.schema.classes, list(found.left_out)) == (["not Orléans", "Orléans"], ["sold"])


@pytest.mark.parametrize("header", ["Δt,≤50K", "é,ü", "값,нет", "m²,°C"])
def test_valid_utf_8_is_utf_8(header, folder):
    schema = read(f"{header}\n1,0\n2,1\n").schema
    assert [*schema.features, schema.target] == header.split(",")


def test_a_header_is_found_above_empty_columns(folder):
    schema = read("hours,sleep,passed,,,\n1,2,no,,,\n3,4,yes,,,\n").schema
    assert (schema.features, schema.target) == (["hours", "sleep"], "passed")


@pytest.mark.parametrize("top", ["", "colour,shape,kind\n", "Toys\n# a, b, c\ncolour,shape,kind\n"])
def test_a_table_of_words_keeps_all_its_rows(top, folder):
    found = read(top + "red,round,a\nblue,flat,b\n" * 3)
    assert (len(found.rows), found.schema.header) == (6, bool(top))


def test_a_first_column_may_start_with_a_hash(folder):
    found = read("#,x,y\n#1,5,0\n#2,6,1\n")
    assert (list(found.rows), found.left_out) == ([(5, 0), (6, 1)], {"#": "an ID"})


@pytest.mark.parametrize("separator", [";", "\t"])
def test_what_may_be_thousands_is_never_guessed(separator, folder):
    content = "a;y\n95;0\n1.020;1\n80;0\n2.500;1\n".replace(";", separator)
    with pytest.raises(ValueError, match=r'line 3.*"1.020" could be 1.02 or 1020.*--decimal'):
        read(content)
    assert list(read(content, decimal=",").rows.columns[0]) == [95, 1020, 80, 2500]
    assert list(read(content, decimal=".").rows.columns[0]) == [95, 1.02, 80, 2.5]


def test_a_column_that_is_left_out_settles_the_decimal_mark(folder):
    found = read("a;b;y\n95;1,5;0\n1.020;2,5;1\n", features=["a"])
    assert list(found.rows.columns[0]) == [95, 1020]


def test_one_cell_far_down_settles_the_decimal_mark(folder):
    found = read("a;y\n" + "1.020;0\n2.500;1\n" * 2000 + "7;0\n0.5;1\n")
    assert found.rows[0] == [1.02, 0]


def test_truth_per_cent_and_money_are_numbers(folder):
    found = read('a,b,c,y\nTrue,8.4%,"$1,200",0\nFALSE,-3 %,-$950,1\n')
    assert list(found.rows) == [(1, 8.4, 1200, 0), (0, -3, -950, 1)]


def test_a_total_is_left_out_wherever_a_long_file_ends(folder):
    for count in (499, 500, 501, 1000):
        rows = "".join(f"{i % 7},{i % 5},{i % 2}\n" for i in range(count))
        assert len(read(f"a,b,y\n{rows}Total,130,21\n").rows) == count


def test_total_may_be_an_ordinary_value(folder):
    assert len(read("brand,x,y\n" + "Shell,1,0\nTotal,2,1\n" * 2).rows) == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("3500.5", "heavy"), 'line 3, column "mass": "heavy" is not a number'),
        (BODY.replace("1.5", "oops"), 'line 1 .*, column 1: "oops" is not a number'),
        ("oops,yes\n1,no\n2,yes\n", 'line 1 .*, column 1: "oops"'),
        (CLEAN.replace("3500.5", "1_0"), "line 3"),
        (CLEAN.replace("3500.5", "1e999"), "line 3.*finite"),
        ("x,y\n1,0\n2,1\n3,l\n", 'line 4, column "y": "l" is not a number'),
        (GERMAN + "Source: INSEE\n", "line 5 has 1 cell, but most lines have 4"),
        (CLEAN + "1,2\n", "line 5 has 2 cells, but most lines have 4"),
        (CLEAN.replace("no", '"no'), "line 3.*quote"),
        ("x;y\n1,500;0\n2,250;1\n", 'line 2.*"1,500" could be 1500 or 1.5'),
        (CLEAN.replace("Tours", "x" * 200_000), "line 3: a cell has more than 131,072 characters"),
        ("0,1,y\n" + "5,6,a\n7,8,b\n" * 10, 'line 1 .*no other row has the class "y"'),
        (CLEAN.replace("no", "yes"), "needs two classes"),
        ("a,b\nx,y\nz,w\n", "no column to learn from.*a: text with many values"),
        ("a,b\n", "no rows"),
        ("h,w,y\n170 cm,70 kg,yes\n180,80,no\n160,60,no\n", 'line 2, column "h"'),
        ("a;y\n950;0\n1.020;1\n", '"1.020" could be 1.02 or 1020'),
        ("a,a,y\n1,2,0\n3,4,1\n", '2 columns are called "a"'),
        ("\n\n", "is empty"),
        (CLEAN.encode("utf-16")[:-1], "not a text file"),
        (b"PK\x03\x04\x00\x00\xff\x81\x00", "not a text file"),
    ],
)
def test_a_bad_file_names_the_cause_and_the_place(content, message, folder):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_file_past_the_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(csvfile, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="larger than the limit"):
        read(CLEAN)
