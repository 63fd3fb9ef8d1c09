"""What every page gets from the base template, and that the browser fixture notices faults."""

import pytest
from jinja2 import DictLoader, Environment

from keenmeans.export.page import render
from keenmeans.export.template_cache import TemplateCache
from keenmeans.export.wording import counted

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


def test_a_template_is_compiled_once_and_a_fault_in_the_cache_is_a_miss(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.pycache_prefix", None)
    (module := tmp_path / "module.py").touch()
    compiled = []

    class Counting(Environment):
        def compile(self, source, *rest):
            compiled.append(source)
            return super().compile(source, *rest)

    def filled(text):
        environment = Counting(loader=DictLoader({"a": text}), bytecode_cache=TemplateCache(module))
        return environment.get_template("a").render(x=1), len(compiled)

    assert [filled("{{ x }}"), filled("{{ x }}"), filled("{{ -x }}")] == [
        ("1", 1),
        ("1", 1),
        ("-1", 2),
    ]
    (kept,) = (tmp_path / "__pycache__").iterdir()
    kept.write_bytes(kept.read_bytes()[:30])
    assert filled("{{ -x }}") == ("-1", 3)
    kept.unlink()
    kept.parent.rmdir()
    kept.parent.touch()  # Nothing can be written there now.
    assert filled("{{ -x }}") == ("-1", 4)


def test_counts_read_as_english():
    assert [counted(n, "row") for n in (0, 1, 2400)] == ["0 rows", "1 row", "2,400 rows"]
