"""Files as people save them must give the same rows as a clean one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygrad_lite.models.tables import csvfile, schema

CLEAN = "size,town,mass,sold\n1.5,Orléans,4000,yes\n-2.25,Tours,3500.5,no\n0.125,Blois,12,yes\n"
ROWS = [(1.5, 4000, 1), (-2.25, 3500.5, 0), (0.125, 12, 1)]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
BODY = CLEAN.split("\n", 1)[1]


def read(content, target=None, positive=None, features=None):
    with open("f.csv", "wb") as file:
        file.write(content if isinstance(content, bytes) else content.encode())
    return schema.examples(csvfile.CsvFile("f.csv"), target, positive, features)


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
    "missing cells": CLEAN + "?,Sens,1,no\n1,Sens,NA,no\n1,Sens,2,\n",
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
    found = read(CLEAN.encode("cp1252"), "TOWN", "orléans", ["3", " Size"])
    assert list(found.rows) == [(4000, 1.5, 1), (3500.5, -2.25, 0), (12, 0.125, 0)]
    assert (found.schema.classes, found.left_out) == (["not Orléans", "Orléans"], ["sold"])


@pytest.mark.parametrize(
    ("zero", "one"),
    [("2", "4"), ("9", "10"), ("-1", "1"), ("False", "true"), ("+", "-"), ("a", "none")],
)
def test_the_later_class_counts_as_one(zero, one, folder):
    assert list(read(f"x,y\n1,{one}\n2,{zero}\n").rows) == [(1, 1), (2, 0)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("3500.5", "heavy"), 'line 3, column "mass": "heavy" is not a number'),
        (BODY.replace("1.5", "oops"), 'line 1 .*, column 1: "oops" is not a number'),
        ("oops,yes\n1,no\n2,yes\n", 'line 1 .*, column 1: "oops"'),
        (CLEAN.replace("3500.5", "1_0"), "line 3"),
        (CLEAN.replace("3500.5", "1e999"), "line 3.*finite"),
        ("x,y\n1,0\n2,1\n3,l\n", 'line 4, column "y": "l" is not a number'),
        (CLEAN + "1,2\n", "line 5 has 2 cells, but most lines have 4"),
        (CLEAN.replace("no", '"no'), "line 3.*quote"),
        ("x;y\n1,500;0\n2,250;1\n", 'line 2.*"1,500" could be 1500 or 1.5'),
        (CLEAN + "1,Sens,2,maybe\n", r'"sold" has 3 classes \(maybe, no, yes\).*--positive'),
        (CLEAN.replace("no", "yes"), "needs two classes"),
        ("a,b\nx,y\nz,w\n", "no numeric column"),
        ("a,b\n", "no rows"),
        ("h,w,y\n170 cm,70 kg,yes\n180,80,no\n160,60,no\n", 'line 2, column "h"'),
        ("a;y\n950;0\n1.020;1\n", '"1.020" could be 1.02 or 1020'),
        ("a,a,y\n1,2,0\n3,4,1\n", '2 columns are called "a"'),
        ("\n\n", "is empty"),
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
