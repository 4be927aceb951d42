"""Encodings, delimiters, quotes and line ends."""

import csv
import gzip
import json
import subprocess
import sys

import pytest

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.data.reading.contents import NoRows
from modelbuilder.data.reading.sources import files
from modelbuilder.diagnostics import Error
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import ColumnRule
from tests.data.tables import alarms, contents, flats, messages, read, respelt, text_of
from tests.support import found, refused, shared

TOWN = ColumnRule("town", "text")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
def test_any_encoding_and_delimiter_reads_the_same(save, encoding, delimiter):
    dataset = read(save(flats(), encoding, delimiter=delimiter))
    assert contents(dataset) == flats()
    assert dataset.format["delimiter"] == delimiter
    assert alarms(dataset) == []


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "Köln Orléans Málaga"),
        ("cp1252", "Genève Nîmes Liège"),
        ("cp1252", "Logroño Cádiz León"),
        ("cp1252", "São_Paulo Brasília Maceió"),
        ("cp1252", "Århus Tromsø Malmö"),
        ("cp1252", "£5.20 £17 €7"),
        ("cp1252", "Forlì Cantù città"),
        ("cp1252", "it’s “fine” – £5 €7"),
        ("cp1252", "MÜNCHEN ÉVRY ÁVILA"),
        ("cp1252", "Größe süß Übung"),
        ("cp1252", "año Cádiz"),
        ("cp1252", "Thaïlande Vénézuela"),
        ("cp1252", "naïve"),
        ("cp1252", "µg/L"),
        ("cp1252", "Noël Nîmes"),
        ("cp1252", "España résumé nº"),
        ("cp1250", "Gdańsk Poznań"),
        ("cp1257", "Rīga"),
        ("cp1250", "Łódź Kraków Gdańsk"),
        ("cp1250", "Plzeň Děčín Třebíč"),
        ("cp1250", "Győr Pécs Hódmezővásárhely"),
        ("cp1250", "Iaşi Bacău Constanţa"),
        ("cp1254", "İstanbul Eskişehir Muğla"),
        ("cp1257", "Šiauliai Klaipėda Panevėžys Plungė"),
        ("cp1251", "Москва Казань Самара"),
        ("cp1251", "да нет возможно"),
        ("cp1251", "Київ Львів Одеса"),
        ("cp1253", "Αθήνα Πάτρα Λάρισα"),
        ("cp1255", "ירושלים חיפה אילת"),
        ("cp1256", "القاهرة الرياض دبي"),
        ("cp874", "กรุงเทพ เชียงใหม่ ภูเก็ต"),
        ("shift_jis", "東京 大阪 名古屋"),
        ("shift_jis", "りんご バナナ 表示"),
        ("shift_jis", "ﾄｳｷｮｳ ｵｵｻｶ 札幌 福岡"),
        ("euc_jp", "りんご バナナ 東京"),
        ("gbk", "北京 上海 广州"),
        ("gbk", "北京 上海 成都 武汉"),
        ("gbk", "男 女 未知"),
        ("cp949", "서울 부산 대구"),
        ("big5", "臺北 高雄 臺中"),
        ("mac_roman", "Köln Orléans Málaga"),
        ("cp850", "Köln Orléans Málaga München"),
        ("cp866", "Москва Казань Самара"),
    ],
)
def test_a_few_words_tell_a_code_page(save, encoding, words):
    words = words.split()
    dataset = read(save([["word", "n"]] + [[words[i % len(words)], i % 7] for i in range(30)], encoding))
    assert set(dataset.column("word").cells()) == set(words)
    found(dataset.diagnostics, "encoding-guessed")


def test_words_that_fit_several_code_pages_are_shown_with_the_runners_up(save):
    words = "Thaïlande Vénézuela"
    path = save([["word", "n"]] + [[word, 1] for word in words.split() * 10], "cp1252")
    guess = found(read(path).diagnostics, "encoding-guessed")
    assert guess.severity == "warning" and read(path).column("word").cells()[0] in guess.message
    others = [read(path, **fix.patch["source"]).column("word").cells() for fix in guess.fixes]
    assert words.split() * 10 in [read(path).column("word").cells(), *others]
    for fix, cells in zip(guess.fixes, others, strict=True):
        assert fix.label.split()[-1] in set(cells) - set(read(path).column("word").cells())


@pytest.mark.parametrize("text", ["a,b\nGIF89a,Köln\n", "a,b\nx,Köln\x1a", "a\x1fb\nx\x1fKöln\ny\x1fKöln\nz\x1fKöln\n"])
def test_a_line_in_a_code_page_does_not_pass_for_binary_data(save, text):
    assert read(save(text, "cp1252"), header_row=1).column("b").cells()[0] == "Köln"


@pytest.mark.parametrize(("encoding", "town"), [("cp1252", "Zürich"), ("cp1251", "Екатеринбург"), ("utf-8", "東京")])
def test_the_last_line_of_a_long_file_can_decide_the_encoding(save, encoding, town):
    dataset = read(save("town,n\n" + "Bern,1\n" * 700_000 + f"{town},2", encoding))
    assert dataset.column("town").levels == ["Bern", town]


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
@pytest.mark.parametrize("block", range(100, 107))
def test_a_block_may_end_inside_a_character(save, monkeypatch, encoding, block):
    monkeypatch.setattr(files, "FIRST_BLOCK_BYTES", block)
    towns = ["東京", "大阪", "名古屋"] * 20
    dataset = read(save([["town", "n"], *([town, 1] for town in towns)], encoding))
    assert (dataset.column("town").cells(), alarms(dataset)) == (towns, [])


def test_plain_utf8_is_read_without_starting_the_detector(save):
    program = """import sys
from modelbuilder.data.reading.sources import Source, open_grid
sys.exit(open_grid(Source(path=sys.argv[1])).format["encoding"] != "utf-8" or "chardet" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", program, save(flats())], check=False).returncode == 0


def towns_to_score(path, trained_on, **options):
    training_format = {"encoding": trained_on, "delimiter": ","}
    batches = BatchReader(Source(path=str(path), **options), [TOWN], training_format=training_format)
    return [town for batch in batches for town in batch.cells["town"]]


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_to_be_scored_is_in_unicode_or_the_training_encoding(save, encoding):
    assert towns_to_score(save("town,n\nPlzeň,1\n", encoding), "cp1250") == ["Plzeň"]


@pytest.mark.parametrize("trained_on", ["utf-8", "utf-16", "cp932", None])
def test_another_encoding_of_a_file_to_be_scored_is_only_offered(save, trained_on):
    path = save("town,n\nBern,1\nOrléans,1\nGenève,2\nZürich é,3\n", "cp1252")
    with refused("encoding-wrong") as caught:
        towns_to_score(path, trained_on)
    assert "line " in caught[0].message
    offered = [towns_to_score(path, trained_on, **fix.patch["source"])[1:3] for fix in caught[0].fixes]
    assert ["Orléans", "Genève"] in offered


def test_a_file_to_be_scored_that_mixes_utf8_with_the_training_encoding_is_refused(save):
    with refused("encoding-wrong"):
        towns_to_score(save("town,n\nPlzeň,1\n".encode() + "Plzeň,2\n".encode("cp1250")), "cp1250")


def test_parts_in_two_encodings_are_both_read(save):
    dataset = read(save(text_of(flats()[:40]).encode() + text_of(flats()[40:]).encode("cp1252")))
    assert contents(dataset) == flats()
    assert found(dataset.diagnostics, "encoding-guessed").severity == "warning"


def test_overrides_win_or_say_why_they_cannot(save):
    path = save(flats(), "cp1252", delimiter=";")
    assert "Zьrich" in read(path, encoding="cp1251").column("town").levels
    assert len(read(path, delimiter="tab").columns) == 1
    with refused("encoding-wrong") as caught:
        read(path, encoding="utf-8")
    assert "line 2" in caught[0].message
    for wrong in ({"encoding": "klingon"}, {"encoding": "base64"}, {"delimiter": '"'}, {"header_row": 500}):
        with refused("setting-invalid"):
            read(path, **wrong)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\r\n", "\r"),
        lambda text: text.replace("\r\n", "\n", 20),
        lambda text: text.replace("\r\n", "\r\r\n"),
        lambda text: text.rstrip() + "\r\n\r\n  \r\n\x1a",
        lambda text: text.replace(",", ", "),
        lambda text: text.replace(",", "   "),
        lambda text: text.replace(",", "||"),
        lambda text: text.replace(",", "^"),
        lambda text: text.replace("\r\n", ",\r\n"),
        lambda text: "sep=;\r\n" + text.replace(",", ";"),
        lambda text: "# made by a script, version 2\n# on a Monday\n" + text,
        lambda text: gzip.compress(text.encode()),
        lambda text: text_of(flats(), quoting=csv.QUOTE_ALL).replace('","', '", "'),
        lambda text: text_of(flats(), quoting=csv.QUOTE_NONNUMERIC, quotechar="'"),
        lambda text: text_of([[line] for line in text.splitlines()]),
    ],
)
def test_other_spellings_of_the_same_table(save, respell):
    dataset = read(save(respell(text_of(flats()))))
    assert contents(dataset) == flats()
    assert alarms(dataset) == []


def test_lists_inside_cells_do_not_pass_for_columns(save):
    assert read(save("tags,topic\n" + "tap;leak;bath,repair\n" * 20)).format["delimiter"] == ","


def test_decimal_commas_do_not_pass_for_the_delimiter(save):
    dataset = read(save("".join(f"{i},5;{i * 3},25;{i + 9},75\n" for i in range(20))))
    assert dataset.format["delimiter"] == ";"
    assert dataset.columns[1].numbers()[1] == 3.25


@pytest.mark.parametrize(
    "lines",
    [
        ["note", "tap leaks, please come", "all fine", "no heat, no light, no water", "thanks"],
        ["note", "tap leaks, please come soon", "the heater is broken, again"],
        ["full name", "Ada King", "Alan Turing", "Grace Hopper", "Edsger Dijkstra", "Barbara Liskov"],
        ["rent", "1,5", "22,75", "3,25"],
        ["seen at", "2024-01-05 10:00", "2024-01-06 11:30"],
    ],
)
def test_a_single_column_is_not_split(save, lines):
    dataset = read(save("\n".join(lines)))
    assert [[column.name, *column.cells()] for column in dataset.columns] == [lines]


def test_line_breaks_in_cells_survive_the_ends_of_blocks(save, monkeypatch):
    monkeypatch.setattr(files, "FIRST_BLOCK_BYTES", 700)
    rows = respelt(messages(3_000), 0, lambda text: text.replace(" ", '\n"so",\r\n', 2))
    dataset = read(save(rows))
    assert contents(dataset) == rows
    assert dataset.row_numbers[-1] == 3_001


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('a 5" nail', 'a 5" nail'),
        ('"Help" she said', '"Help" she said'),
        ('"a "big", old one"', None),
        ('"a "big" one, too"', 'a "big" one, too'),
        (r'"a \"big\" one, too"', 'a "big" one, too'),
        ('"C:\\"', "C:\\"),
    ],
)
def test_odd_quotes_cost_no_rows(save, written, meant):
    lines = text_of(messages()).splitlines()
    lines[4] = f"{written},rent"
    dataset = read(save("\n".join(lines)))
    assert dataset.rows == 60
    if meant is None:
        assert dataset.column("topic").cells()[3] == "rent" or found(dataset.diagnostics, "row-ragged").rows == [5]
    else:
        assert dataset.column("message").cells()[3] == meant


def test_a_quote_that_is_never_closed_stays_in_its_cell(save):
    lines = text_of(messages()).splitlines()
    lines[4], lines[30] = '"' + lines[4], 'he said "no" twice,rent'
    dataset = read(save("\n".join(lines)))
    assert dataset.rows == 60
    assert found(dataset.diagnostics, "quote-unclosed").rows == [5]


def test_the_lines_between_two_stray_quotes_are_rows(save):
    lines = text_of(messages(), delimiter="\t").splitlines()
    lines[4], lines[9] = '"' + lines[4], lines[9].replace("\t", '"\t')
    path = save("\n".join(lines))
    dataset = read(path)
    finding = found(dataset.diagnostics, "quote-unclosed")
    assert (dataset.rows, finding.rows) == (60, [5])
    assert read(path, **finding.fixes[0].patch["source"]).rows == 55


@pytest.mark.parametrize(
    ("opening", "closing", "line_end"),
    [
        ((1, 0), (2, 0), "\n"),
        ((10, 0), (2_900, 0), "\r\n"),
        ((2_000, 1), (2_003, 1), "\r"),
        ((5, 2), (3_000, 0), "\n"),
        ((2_998, 0), (3_000, 3), "\n"),
    ],
)
def test_stray_quotes_cost_no_row_wherever_they_are(save, monkeypatch, opening, closing, line_end):
    monkeypatch.setattr(files, "FIRST_BLOCK_BYTES", 700)
    rows = [list(map(str, row)) for row in flats(3_000)]
    rows[opening[0]][opening[1]] = '"' + rows[opening[0]][opening[1]]
    rows[closing[0]][closing[1]] += '"'
    dataset = read(save(line_end.join(map(",".join, rows))))
    assert [column.cells() for column in dataset.columns] == [list(cells) for cells in zip(*rows[1:], strict=True)]
    assert found(dataset.diagnostics, "quote-unclosed").rows == [opening[0] + 1]


@pytest.mark.parametrize(
    "row",
    [
        ["Hi John,\nsee you soon", "rent"],
        ["Well, yes\nand no, too\nthanks, Ann\nbye", "rent"],
        ["rent", "Dear team\n\nit leaks, again"],
        ["你好,世界\n好的,谢谢\n再见", "rent"],
        ["It was 1,250\nlast year", "5"],
        ["Ann", "12 Main St, Apt 4\nBoston, MA", "5"],
        ["Ann", "12 Main St,Apt 4\nBoston,MA", "gold"],
    ],
)
def test_a_real_cell_of_several_lines_stays_whole(save, row):
    rows = [["first", "second", "third"][: len(row)], *[[cell.split("\n")[0].split(",")[0] for cell in row]] * 5, row]
    dataset = read(save(rows), header_row=1)
    assert [column.cells()[-1] for column in dataset.columns] == row


@pytest.mark.parametrize("cell", ["Paid $1,2{:02}\nOwes $2,300\nThanks", "lamp,{}\ndesk,2\nsofa,1\nby Friday"])
def test_cells_of_several_lines_stay_whole_where_they_are_the_rule(save, cell):
    cells = [cell.format(i) for i in range(30)]
    text = text_of([["note", "rent"], *([each, i] for i, each in enumerate(cells))])
    assert (read(save(text)).column("note").cells(), read(save(text)).diagnostics) == (cells, [])
    assert read(save(text + '"big,1\n' + "ok,2\n" * 20 + 'TV 55",3\n')).rows == 52


def test_stray_quotes_in_neighbouring_rows_of_two_cells(save):
    lines = text_of(messages()).splitlines()
    lines[4], lines[5] = '"' + lines[4], lines[5].replace(",", '",')
    assert read(save("\n".join(lines))).rows == 60


def test_training_leaves_out_a_short_row_only_if_its_cells_have_slipped(fixed):
    rows = [[row[3], *row[:3]] for row in flats()]
    del rows[7][1], rows[9][3]
    finding, kept = fixed(rows, "rent", "rows-left-out")
    assert (finding.rows, len(kept.rows)) == ([8], 60)


def test_a_row_of_the_usual_width_can_have_slipped_too(save, check):
    rows = [[row[3], row[1], row[0], row[2]] for row in flats()]
    rows[7] = [rows[7][0], *rows[7][2:], ""]
    rows[9][1] = rows[9][2]  # One wrong cell is no slip.
    examples = check(rows, "rent")
    assert found(examples.diagnostics, "rows-left-out").rows == [8]
    (batch,) = BatchReader(Source(path=str(save(rows))), [each.rule for each in check(flats(), "rent").inputs])
    assert batch.row_numbers[~batch.scored].tolist() == [8]


@pytest.mark.parametrize("odd", ["1e999", "-inf", "#DIV/0!"])
def test_an_infinite_number_or_an_error_is_no_slip(save, odd):
    rules = [ColumnRule("kind", "category", categories=("a", odd)), ColumnRule("area", "number")]
    rows = [["kind", "area", "rent"], ["a", 1, 2], ["a", odd, 3], ["a", "a", 4]]
    (batch,) = BatchReader(Source(path=str(save(rows))), rules)
    assert batch.scored.tolist() == [True, True, False]


def test_lines_that_only_might_be_rows_stay_one_cell_and_are_named(save):
    path = save('note,rent\nok,4\n"big,5\nTV 55",6\nok,7\n')
    finding = found(read(path).diagnostics, "quote-unclosed")
    assert (read(path).rows, finding.rows, read(path, **finding.fixes[0].patch["source"]).rows) == (3, [3], 4)


def test_a_file_that_changes_while_it_is_read_is_refused(save):
    path = save(flats(20_000))
    with refused("file-changing"):
        load_dataset(Source(path=str(path)), progress=lambda *_: path.write_text(text_of(flats(9)), encoding="utf-8"))


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "file-empty"),
        (b"\xef\xbb\xbf \r\n\r\n", "file-empty"),
        (b",,,\n,,,\n", "file-empty"),
        (b"town,rent\n", "file-empty"),
        (b"%PDF-1.7\n1 0 obj", "file-not-a-table"),
        (b"<!DOCTYPE html><p>Sign in, please</p>", "file-not-a-table"),
        (bytes(range(256)) * 9, "file-not-a-table"),
        (bytes(4_000), "file-not-a-table"),
        (gzip.compress(text_of(flats()).encode(), mtime=0)[:-30], "file-not-a-table"),
        (b"PK\x03\x04 and no more", "file-not-a-table"),
    ],
    ids=lambda each: each if isinstance(each, str) else len(each),
)
def test_what_is_no_table_is_refused(save, content, code):
    with refused(code):
        read(save(content))


def test_files_that_cannot_be_opened(tmp_path):
    with refused("file-not-found"):
        read(tmp_path / "gone.csv")
    with refused("file-unreadable"):
        read(tmp_path / ("n" * 400))
    with refused("data-not-chosen"):
        read("")


def test_a_changed_file_is_read_again(save):
    path = save(flats())
    before = read(path)
    path.write_text(text_of(flats(70)), encoding="utf-8")
    assert (read(path).rows, read(path).hash == before.hash) == (70, False)


def test_delimiters_of_public_files():
    expected = json.loads(shared("dialects", "expected.json").read_text(encoding="utf-8"))
    right = 0
    for name, dialect in expected.items():
        try:
            right += read(shared("dialects", name)).format["delimiter"] == dialect["delimiter"]
        except NoRows as problem:
            right += problem.format["delimiter"] == dialect["delimiter"]
        except Error:
            continue
    assert right >= 118
