from collections import Counter
from html.parser import HTMLParser

import pytest

from modelbuilder.jobs import analysis, report
from tests.analysis.trained import MARKUP, MISLABELLED_ROWS, tickets
from tests.support import found, refused


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = Counter(), set(), []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("name", ["homes", "customers", "tickets"])
def test_the_report_is_one_file_with_verdict_charts_and_limits(job, project, tmp_path, name):
    path, out = project(name), tmp_path / "report.html"
    report.write(job, path, out)
    page, text = Page(out), out.read_text(encoding="utf-8")
    assert {"Can I trust this?", "Limits", "Data", "Findings"} <= set(page.texts)
    assert analysis.view(job, path, "summary").words in page.texts
    assert page.tags["svg"] >= 6 and not {"script", "link", "img"} & set(page.tags)
    assert not {"src", "href"} & page.attributes and "url(" not in text and '"nan"' not in text
    assert str(tmp_path) not in text and tickets()[MISLABELLED_ROWS[0] - 1][0] not in text
    assert MARKUP not in text and (name != "homes" or MARKUP in page.texts)


def test_a_report_needs_no_data_and_replaces_nothing_unasked(job, project, tmp_path):
    path, out = project("homes"), tmp_path / "report.html"
    (path.parent / "data.csv").unlink()
    report.write(job, path, out)
    assert found(job.diagnostics, "data-missing") and Page(out).tags["svg"] >= 4
    with refused("output-exists"):
        report.write(job, path, out)
    with refused("output-unsuitable"):
        report.write(job, path, path, force=True)
