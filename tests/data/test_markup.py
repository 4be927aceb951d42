"""HTML and Excel 2003's XML, which systems export under the name .xls."""

from email.message import EmailMessage

import pytest

from modelbuilder.data.reading.sources import list_parts, open_grid, source_type
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.numerals import STORED_NUMBER
from tests.data.tables import alarms, codes, contents, flats, messages, read
from tests.support import found, refused


def table(rows, start=""):
    return f"<table>{start}" + "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows) + "</table>"


def excel(*rows):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    start = f'\n<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}"><Worksheet ss:Name="Flats"><Table>'
    return start + "".join(rows) + "</Table></Worksheet></Workbook>"


@pytest.mark.parametrize(
    ("page", "encoding"),
    [
        ("{}", "utf-8"),
        ("{}", "utf-16"),
        ("\r\n<div>\n{}</div>", "utf-8-sig"),
        ("<style>td, th {{ color: red; }}</style>\n<h1>Flats, to let</h1><br>{}", "utf-8"),
        ("<meta http-equiv=Content-Type content='text/html; charset=macintosh'>{}", "mac-roman"),
        ("<html><meta charset='iso-8859-1'><body>{}", "utf-8"),
        ("<?xml version='1.0' encoding='cp850'?><html>{}</html>", "cp850"),
        ("<!-- made today --><table><tr><td>Menu<td>{}</table>", "utf-8"),
    ],
)
def test_html_reads_as_the_plain_table(save, page, encoding):
    dataset = read(save(page.format(table(flats())), encoding, ".xls"))
    assert (contents(dataset), alarms(dataset)) == (flats(), [])


def test_titles_and_footnotes_that_span_the_table_are_no_rows(save):
    page = table(flats(), "<tr><th colspan=4>Flats to let<tr><td colspan=4>&nbsp;")
    dataset = read(save(page.replace("</table>", "<tr><td colspan=4>Source: our agency. Rents are monthly.</table>")))
    assert (contents(dataset), dataset.format["header_row"]) == (flats(), 3)


def test_spans_and_the_text_that_a_browser_shows(save):
    page = """<table><tfoot><tr><td>last</td></tr></tfoot><tbody>
    <tr><th colspan=3>Title</th></tr>
    <tr><td rowspan="2">Bern<sup class="reference">[1]</sup></td><td colspan=2>a<br>b&nbsp;&amp;\n c</td><td>1</td></tr>
    <tr><td><span style="display: none">009</span>9<script>x()</script></td><td></td><td rowspan=x>2</td></tr>
    <tr><td>Chur<td>m<sup>2</sup></tbody></table>"""
    assert open_grid(Source(path=str(save(page)))).head == [
        ["Title", "", "", ""],
        ["Bern", "a b & c", "", "1"],
        ["Bern", "9", "", "2"],
        ["Chur", "m2", "", ""],
        ["last", "", "", ""],
    ]


def test_one_of_several_tables(save):
    path = save(table([["Made by", "us"]]) + table(flats(), "<caption>To let</caption>") + table(messages(9)))
    assert list_parts(Source(path=str(path))) == ["Table 1", "To let", "Table 3"]
    assert '"To let" was read' in found(read(path).diagnostics, "sheet-chosen").message
    assert (contents(read(path, sheet="3")), codes(read(path, sheet="to let"))) == (messages(9), [])
    assert open_grid(Source(path=str(path)), ["message"]).format["sheet"] == "Table 3"


@pytest.mark.parametrize("first", ["<b>Hello</b>", "<p>Hello,\n", "<5", "<id>", "@relation x"])
def test_delimited_text_may_start_with_a_tag(save, first):
    assert source_type(Source(path=str(save(f"{first},spam\n<i>Hi</i>,ham\n<table><tr><td>1,spam\n")))) == "text"


def test_excels_xml(save):
    def cell(kind, value, more=""):
        return f'<Cell {more}><Data ss:Type="{kind}">{value}</Data></Cell>'

    first = cell("String", "Köln", 'ss:MergeDown="1" ss:MergeAcross="1"') + cell("Number", "1.2340000000000000")
    second = cell("DateTime", "2024-01-31T00:00:00.000") + cell("Boolean", 1, 'ss:Index="5"')
    head = open_grid(Source(path=str(save(excel(f'<Row ss:Index="2">{first}</Row>', f"<Row>{second}</Row>"))))).head
    assert [[text.removesuffix(STORED_NUMBER) for text in row] for row in head] == [
        ["", "", "", "", ""],
        ["Köln", "", "1.234", "", ""],
        ["Köln", "", "2024-01-31", "", "true"],
    ]


def test_xml_reaches_no_other_file(save):
    secret = save("8642")
    text = excel('<Row><Cell><Data ss:Type="String">a&e;</Data></Cell></Row>')
    text = text.replace("?><Workbook", f'?><!DOCTYPE Workbook [<!ENTITY e SYSTEM "{secret.as_uri()}">]><Workbook')
    assert "8642" not in str(open_grid(Source(path=str(save(text)))).head)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("<html><p>No table here", "file-not-a-table"),
        ("<?xml version='1.0'?><flats><flat/></flats>", "file-not-a-table"),
        (excel("<Row><Cell><Data>a</Data></Cell></Row>")[:-20], "file-not-a-table"),
        (excel('<Row ss:Index="2000000000"/>'), "limit-exceeded"),
        ("<table><tr><td colspan=999999>a<td>b", "limit-exceeded"),
        ("<table><tr><td colspan=19000>a<td>b" + "<tr><td>c" * 5000, "limit-exceeded"),
    ],
    ids=lambda value: value[:16],
)
def test_what_is_refused(save, text, code):
    with refused(code):
        read(save(text))


def test_a_web_page_saved_as_one_file(save):
    message = EmailMessage()
    message["X-Document-Type"] = "Workbook"
    for rows in ([["Read me", "first"]], flats()):
        message.add_related(f"<html><body>{table(rows)}</body></html>", "html", "cp1252", "quoted-printable")
    dataset = read(save(message.as_bytes(), suffix=".xls"))
    assert (contents(dataset), alarms(dataset)) == (flats(), [])
