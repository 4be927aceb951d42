"""What the report tells an auditor, in HTML and as PDF."""

import re
import sys
from html import unescape

import numpy as np
import pytest

from modelbuilder.analysis import groups, pdf
from modelbuilder.analysis.evaluated import EvaluatedModel, open_evaluated
from modelbuilder.analysis.groups import scores_by_group
from modelbuilder.analysis.pdf.pages import PagedReport
from modelbuilder.analysis.report import render_report
from modelbuilder.jobs import projects, report
from modelbuilder.project.store import ProjectStore
from tests.analysis.trained import CITIES, MARKUP, customers
from tests.support import refused


def by_title(view):
    titles = [heading.title for heading in view.table.headings]
    return {row[0]: dict(zip(titles, row, strict=True)) for row in view.table.rows}


def test_the_groups_of_a_number_show_where_it_errs(project):
    name, view = scores_by_group(open_evaluated(project("homes")), "CITY")
    rows = by_title(view)
    assert name == "city" and {title: row["Rows"] for title, row in rows.items()} == {
        **dict.fromkeys(CITIES, 200),
        "All rows": 600,
    }
    assert float(rows["Málaga"]["Average error"]) > 3 * float(rows["Orléans"]["Average error"])
    assert 'worst where "city" is Málaga' in view.words and "do not overlap" in view.words


def test_the_groups_of_two_classes_follow_the_threshold(job, project):
    path = project("customers")
    projects.choose(job, path, positive="yes", threshold=0.2)
    evaluated = open_evaluated(path)
    data = np.array(customers()[1:])[evaluated.rows]
    yearly, leaves, flagged = data[:, 1] == "yearly", data[:, 3] == "yes", evaluated.predicted[:, 1] >= 0.2
    row = by_title(scores_by_group(evaluated, "plan")[1])["yearly"]
    assert row["Missed"] == pytest.approx(1 - flagged[yearly & leaves].mean())
    assert row["False alarms"] == pytest.approx(flagged[yearly & ~leaves].mean())
    assert row["Accuracy"] == f"{(flagged == leaves)[yearly].mean():.1%}"
    page = unescape(render_report(job, evaluated, ["plan"]))
    assert 'The model predicts "yes" from 20% up' in page and 'Groups were compared only by "plan".' in page
    assert {"Steps", "Validation", "Decision rule", "Scores by group: plan"} <= set(re.findall("<h2>(.*)</h2>", page))


def test_groups_that_are_not_listed_are_pooled(project, monkeypatch):
    monkeypatch.setattr(groups, "MOST_GROUPS", 1)
    view = scores_by_group(open_evaluated(project("homes")), "city")[1]
    assert [row[1] for row in view.table.rows] == [200, 400, 600] and view.table.rows[1][0] == "(all others)"


def test_groups_that_cannot_be_given_are_refused_and_nothing_is_written(job, project, tmp_path):
    path, out = project("tickets"), tmp_path / "report.pdf"
    with refused("report-groups-unfit"):
        report.write(job, path, out, by=["message"])
    with refused("column-not-found"):
        report.write(job, path, out, by=["region"])
    with ProjectStore.open(path) as store, refused("report-groups-unfit"):
        scores_by_group(EvaluatedModel(store, store.run(None)), "topic")
    assert not out.exists()


def test_the_pages_hold_the_words_of_the_html_and_split_no_chart(qapp, job, project):
    html = render_report(job, open_evaluated(project("homes")), ["city", "sold"])
    paged = PagedReport(html.replace("Orléans", "Orl\x0béans"))
    text = " ".join(paged.document.toPlainText().split())
    outside_charts = re.sub(r"(?s)<figure>.*?</figure>", "", html.partition("<main>")[2])
    pieces = [" ".join(unescape(each).split()) for each in re.split("<[^>]*>", outside_charts)]
    assert [each for each in pieces if each not in text and "Orléans" not in each] == [] and MARKUP in text
    placed = paged.placed_figures()
    assert len(placed) == html.count('class="figures"')
    assert all(top % paged.height + row.height <= paged.height + 1 for top, row in placed)


def test_a_pdf_needs_no_display(job, project, tmp_path, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.delenv("DISPLAY", raising=False)
    report.write(job, project("customers"), out := tmp_path / "report.PDF", by=["plan"])
    content = out.read_bytes()
    assert content.startswith(b"%PDF") and content.rstrip().endswith(b"%%EOF") and b"/ToUnicode" in content
    assert len(re.findall(rb"/Type /Page\b", content)) >= 4


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system's fonts are always there")
def test_without_fonts_there_is_a_diagnostic_and_no_empty_pdf(job, tmp_path, monkeypatch):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>", encoding="utf-8")
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
    with refused("pdf-failed") as caught:
        pdf.pdf_of(job, "<main></main>")
    assert "no fonts" in caught[0].message
