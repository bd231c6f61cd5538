import unicodedata

import numpy as np
import openpyxl
import pytest

import nnviz
from nnviz.data import sources
from nnviz.errors import Cancelled
from nnviz.experiment import Data

HEADER = ["größe", "weight", "colour", "kind"]
ROWS = [
    [f"{1.5 + i * 0.37:.2f}", f"{(i * 37) % 11 + 0.25}", ("red", "grün")[i % 2], "AB"[i % 3 == 0]]
    for i in range(12)
]


def text(separator=",", header=HEADER, rows=ROWS, end="\n"):
    return "".join(separator.join(row) + end for row in [header] * bool(header) + rows)


@pytest.fixture
def read(tmp_path):
    def read(content, **settings):
        (tmp_path / "table.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return sources.load(Data(file=str(tmp_path / "table.csv"), **settings))

    return read


FORMS = {
    "semicolons and decimal commas": text(";").replace(".", ","),
    "quoted decimal commas": text('","', end='"\n"').replace(".", ",")[:-1].join('"\n'),
    "tabs": text("\t"),
    "bars": text("|"),
    "runs of spaces": text("   ", end=" \n  "),
    "spaces and decimal commas": text(" ").replace(".", ","),
    "padded": text(" , "),
    "windows": text(end="\r\n").encode("utf-8-sig"),
    "old mac": text(end="\r"),
    "utf-16": text("\t", end="\r\n").encode("utf-16"),
    "cp1252": text().encode("cp1252"),
    "excel's hint": "sep=;\n" + text(";"),
    "titles": "Survey of 2024,,,\nExported by the lab, in May\n\n" + text(),
    "comments": "# one, two, three, four\n" + text().replace("\n2.61", "\n# a remark\n2.61"),
    "numpy's header": "# " + text(" "),
    "units": text(rows=[["(cm)", "(kg)", "", ""], *ROWS]),
    "empty rows and columns": ",,,,,,\n"
    + text(header=["", *HEADER, "", ""], rows=[["", *row, "", ""] for row in ROWS], end="\n\n"),
    "notes below": text() + "Total,42.4,60,\n\nSource: the lab's own notes\n",
    "statistics below": text() + "Average,4.5,,\nStd dev,1.5,,\n",
    "decomposed accents": unicodedata.normalize("NFD", text()).replace("u\u0308", "ü", 1),
    "header again": text(rows=ROWS[:5]) + text(rows=ROWS[5:]),
    "row numbers": text(header=["", *HEADER], rows=[[str(i), *row] for i, row in enumerate(ROWS)]),
    "R's row names": text("\t", rows=[[f'"{i + 1}"', *row] for i, row in enumerate(ROWS)]),
    "free text": text(
        header=["name", *HEADER], rows=[[f'"no. {i},\nof 12"', *row] for i, row in enumerate(ROWS)]
    ),
}


def check_clean(examples, names=HEADER):
    assert [*(column.name for column in examples.inputs), *examples.targets] == names
    assert (examples.inputs[2].categories, examples.classes, examples.dropped_rows) == (
        ("grün", "red"),
        ("A", "B"),
        0,
    )
    assert np.hstack([examples.x, examples.y]).tolist() == [
        [float(a), float(b), c == "red", d == "B"] for a, b, c, d in ROWS
    ]


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them_give_the_clean_result(form, read):
    check_clean(read(FORMS[form]))


def test_no_header(read):
    check_clean(read(text(header=None)), [f"column {n}" for n in (1, 2, 3, 4)])


def test_a_data_frames_column_numbers_are_its_header(read):
    assert read("0,1,2\n0.0,0.5,9.0\n3.1,7.5,2.5\n").y.tolist() == [[9], [2.5]]
    assert read("0,1,2\n5,3,9\n7,4,3\n").y.tolist() == [[2], [9], [3]]


def test_total_can_be_a_label(read):
    assert read("damage,cost\nPartial,3\nTotal,9\nPartial,4\nTotal,8\nTotal,10\n").y.sum() == 34


def test_gbk(read):
    examples = read(
        text(
            header=["密度", "颜色", "好瓜"],
            rows=[[f"0.{i}7", ("青绿", "乌黑")[i % 2], "是否"[i < 4]] for i in range(9)],
        ).encode("gbk")
    )
    assert (examples.inputs[1], examples.classes) == (("颜色", ("乌黑", "青绿")), ("否", "是"))


def test_a_workbook_with_an_empty_first_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Φύλλο")
    for row in [
        ["My survey"],
        [],
        [None, *HEADER],
        *([None, float(a), float(b), c, d] for a, b, c, d in ROWS),
    ]:
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    check_clean(sources.load(Data(file=str(path))))
    with pytest.raises(nnviz.Error, match="no sheet named 'x'"):
        sources.load(Data(file=str(path), sheet="x"))
    sheet["XFD1000000"] = 1
    book.save(path)
    with pytest.raises(nnviz.Error, match="limit is 50,000,000"):
        sources.load(Data(file=str(path)))


def test_missing_values_drop_their_rows_only_in_used_columns(read):
    content = "a,b,y\n1.5,,2\n?,1,3\n2.5,NA,4\n3.5,2,\n4.5,3,6\n0,0,7\n"
    examples = read(content)
    assert (examples.x.tolist(), examples.dropped_rows) == ([[4.5, 3], [0, 0]], 4)
    assert read(content, inputs=["a"]).dropped_rows == 2


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (['"1,234.50"', "7.25", '"12,000"'], [1234.5, 7.25, 12000]),
        (['"1.234,50"', '"7,25"', "12.000"], [1234.5, 7.25, 12000]),
        (["$5", "−2", "(3)"], [5, -2, -3]),
        (["1.5-", "2.5-", "3.5-"], [-1.5, -2.5, -3.5]),
        (["5%", "1.1%", "1e2"], [0.05, 0.011, 100]),
    ],
)
def test_numbers_as_people_write_them(cells, values, read):
    assert (
        read(text(header=["x", "y"], rows=[[cell, str(3 * i)] for i, cell in enumerate(cells)]))
        .x[:, 0]
        .tolist()
        == values
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("x;y\n1,234;5\n2,345;7\n", "'1,234', which could be decimals or thousands"),
        ("x;y\n50;950\n70;1.100\n", "'1.100', which could be decimals or thousands"),
        (text().replace("red", "Red.", 1), "has both 'Red.' and 'red'"),
        ("x;y\n1,5;5\n2.25;7\n", "mixes decimal marks"),
        (text().replace("2.61", "2.6l"), "row 5: '2.6l' in the column 'größe' is not a number"),
        (text().replace("2.61", "2,61"), "row 5 has 5 cells"),
        (text().replace("2.61", '"2.61'), "row 5: a quote is opened"),
        (text().replace("2.61", "inf"), "row 5: 'infinity'"),
        ("x,y\n", "no rows"),
        ("\n\n", "empty"),
        ("x\n1\n2\n", "only one column"),
        ("x,y\n1,a\n2,a\n", "two classes"),
        (bytes(range(256)) * 9, "not a table"),
        ("x,y\n" + "1,2\n" * 1_100_000, "limit is 1,000,000"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "binary",
)
def test_what_cannot_be_trusted_is_refused_with_its_cause(content, words, read):
    with pytest.raises(nnviz.Error, match=words):
        read(content)


def test_the_decimal_mark_settles_an_ambiguous_file(read):
    assert [read("x;y\n1,234;5\n2,345;7\n", decimal=mark).x[0, 0] for mark in ".,"] == [1234, 1.234]


def test_tasks_and_targets(read):
    content = text(
        header=["x", "flag", "grade"], rows=[[str(i + 1), str(i % 2), str(8 + i % 3)] for i in range(9)]
    )
    assert read(content).task == read(content, targets=["flag"], task="regression").task == "regression"
    assert (read(content, targets=[2]).classes, read(content, task="classification").classes) == (
        ("0", "1"),
        ("8", "9", "10"),
    )
    assert read(content).left_out == (("x", "row numbers"),)
    assert (
        read("x,y\n" + "".join(f"{i},{i * i}\n" for i in range(9))).inputs[0].name == "x"
    )  # the only input stays
    with pytest.raises(nnviz.Error, match="Did you mean 'grade'"):
        read(content, targets=["grad"])


def test_a_long_read_reports_progress_and_can_be_cancelled(tmp_path):
    np.savetxt(
        path := tmp_path / "long.csv",
        rows := np.random.default_rng(0).normal(size=(30_000, 3)),
        delimiter=",",
    )
    shares = []
    assert (sources.load(Data(file=str(path)), shares.append).x == rows[:, :2]).all()
    assert len(shares) > 5 and shares == sorted(shares)

    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        sources.load(Data(file=str(path)), cancel)
