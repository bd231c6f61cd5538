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
    "arff": "% a, b\n@RELATION r\n@attribute größe real\n@attribute 'weight' numeric\n"
    "@attribute colour {red,'grün'}\n@attribute kind{A,B}\n\n@data\n% none\n"
    + text(", ", header=None).replace("red", "'red'"),
    "two blocks with titles": "North\n" + text(rows=ROWS[:5]) + "\nSouth field\n" + text(rows=ROWS[5:]),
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
    assert (examples.inputs[1][:2], examples.classes) == (("颜色", ("乌黑", "青绿")), ("否", "是"))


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


def test_missing_values_can_drop_their_rows_and_only_in_used_columns(read):
    content = "a,b,y\n1.5,,2\n?,1,3\n2.5,NA,4\n3.5,2,\n4.5,3,6\n0,0,7\n"
    examples = read(content, missing="drop")
    assert (examples.x.tolist(), examples.dropped_rows) == ([[4.5, 3], [0, 0]], 4)
    assert read(content, inputs=["a"], missing="drop").dropped_rows == 2
    assert (read(content).filled, read(content).dropped_rows) == ({"a": 1, "b": 2}, 1)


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


def column_of(cells):
    return text(";", ["x", "y"], [[cell, str(i * 37 % 101 / 8)] for i, cell in enumerate(cells)])


MANY = [f"{n * 1.5 + 20}" for n in range(30)]


@pytest.mark.parametrize(
    ("cells", "name", "values"),
    [
        (["84,2 m2", "7 m2", "", "1.200,5m2"], "x (m2)", [84.2, 7, np.nan, 1200.5]),
        (["-3°C", "12 °C", "missing"], "x (°C)", [-3, 12, np.nan]),
        (["1970-01-02", "1970-01-03 06:00", "1970-01-01T01:00:00+01:00"], "x", [1, 2.25, 0]),
        (["01/02/1970", "13/02/1970"], "x", [31, 43]),
        (["01/02/1970 6:00 PM", "02/13/1970 12:00 AM"], "x", [1.75, 43]),
        (["01.02.1970", "02.02.1970"], "x", [31, 32]),
        (["Jan 2, 1970", "Feb 1, 1970"], "x", [1, 31]),
    ],
)
def test_amounts_and_dates_are_numbers(cells, name, values, read):
    examples = read(column_of(cells * 2))
    assert examples.inputs[0].name == name
    np.testing.assert_array_equal(examples.x[:, 0], values * 2)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["01/02/2024", "03/04/2024"], "row 2: '01/02/2024' .* day first or month first"),
        ([f"2024-01-{day:02}" for day in range(1, 33)], "row 33: '2024-01-32' .* not a date"),
        ([f"{cell} m2" for cell in MANY] + ["900 ft2"] * 9, "row 32: '900 ft2' .* of 'm2'"),
        (MANY + ["<0.5"] * 40, "row 32: '<0.5' .* not a number"),
    ],
)
def test_a_column_that_is_nearly_numbers_stops_with_its_row(cells, words, read):
    with pytest.raises(nnviz.Error, match=words):
        read(column_of(cells))


@pytest.mark.parametrize("cells", [["2", "3", "4", "5more"] * 9, ["4", "6", "8"] * 9 + ["rotary"]])
def test_a_few_levels_stay_categories(cells, read):
    assert read(column_of(cells)).inputs[0].categories == tuple(sorted(set(cells)))


@pytest.mark.parametrize(
    ("name", "values", "stays"),
    [
        ("n", [n for n in range(1, 60) if n % 7], False),
        ("n", [*range(1001, 1030), *range(1029, 1050)], False),
        ("PassengerId", [n * 7919 % 1000 for n in range(50)], False),
        ("n", list(range(1950, 2000)), True),
        ("n", [f"2024-01-{day:02}" for day in range(1, 31)], True),
        ("n", sorted(n % 5 for n in range(50)), True),
    ],
)
def test_record_numbers_are_left_out_but_years_and_dates_stay(name, values, stays, read):
    rows = [[str(value), str(i * 37 % 11 / 4), str(i * 17 % 23 / 4)] for i, value in enumerate(values)]
    assert (
        name in [column.name for column in read(text(header=[name, "x", "y"], rows=rows)).inputs]
    ) == stays


@pytest.mark.parametrize(
    ("targets", "classes"),
    [
        ([2, 4], 2),
        ([1, 2, 3], 3),
        ([1, 2, 3, 5, 6, 7], 6),
        (range(3, 9), 0),
        (range(40), 0),
        ([0, 0.5, 1], 0),
    ],
)
def test_which_numbers_are_classes(targets, classes, read):
    rows = [[str(i * 37 % 11 / 4), str(target)] for i, target in enumerate([*targets] * 4)]
    assert len(read(text(header=["x", "y"], rows=rows)).classes) == classes


def test_sparse_arff_and_nominal_numbers(read):
    head = "@relation r\n@attribute a numeric\n@attribute 'b c' {30,40}\n@attribute y {3,5,8}\n@data\n"
    examples = read(head + "{0 2.5, 2 5}\n{1 40}\n?,40,8\n")
    assert (examples.inputs[1][:2], examples.classes) == (("b c", ("30", "40")), ("3", "5", "8"))
    np.testing.assert_array_equal(examples.x, [[2.5, 0], [0, 1], [np.nan, 1]])
    with pytest.raises(nnviz.Error, match="row 6 has 2 values for 3"):
        read(head + "1,30\n")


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
