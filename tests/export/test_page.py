"""What every page gets from the base template, and that the browser fixture notices faults."""

import pytest

from keenmeans.export.page import counted, render

HOSTILE = '</title></script><img src=x onerror="alert(1)">&amp;{{7*7}}'


@pytest.fixture
def saved(tmp_path):
    def save(html):
        (path := tmp_path / "page.html").write_text(html, "utf-8")
        return path

    return save


def test_a_title_stays_text(saved, open_page):
    page = open_page(saved(render("base.html", title=HOSTILE + "\udcff")))
    assert page.title() == HOSTILE + "?"
    assert page.locator("img, script").count() == 0


def test_markup_that_slipped_in_could_neither_run_nor_load(saved, open_page, page_faults, tmp_path):
    (tmp_path / "other.js").write_text("window.ran = true")
    slipped = '<main><script>window.ran = true</script><script src="other.js"></script>'
    page = open_page(saved(render("base.html", title="").replace("<main>", slipped)))
    assert page.evaluate("window.ran") is None
    assert sum("Content Security Policy" in fault for fault in page_faults) == 2
    page_faults.clear()


def test_the_fixture_notices_each_kind_of_fault(saved, open_page, page_faults):
    html = "<img src=missing.png><script>console.error('a'); alert('b'); throw 'c'</script>"
    open_page(saved(html)).evaluate("0")
    assert {fault.split(":")[0] for fault in page_faults} == {
        "console",
        "dialog",
        "error",
        "request",
    }
    page_faults.clear()


def test_counts_read_as_english():
    assert [counted(n, "row") for n in (0, 1, 2400)] == ["0 rows", "1 row", "2,400 rows"]
