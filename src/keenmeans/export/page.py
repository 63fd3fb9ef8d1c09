"""From a template to one HTML file that needs no network and runs no script but its own."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from keenmeans.export.palette import colour_of, text_colour_on
from keenmeans.export.template_cache import TemplateCache
from keenmeans.export.wording import UNKNOWN, counted, percent

_ENVIRONMENT = Environment(
    loader=PackageLoader(__package__),
    bytecode_cache=TemplateCache(__file__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
_ENVIRONMENT.globals.update(
    colour_of=colour_of, text_colour_on=text_colour_on, percent=percent, UNKNOWN=UNKNOWN
)
_ENVIRONMENT.filters.update(counted=counted, commas="{:,}".format)


def render(template: str, *, title: str, script: str | None = None, **values: Any) -> str:
    """Fill a template that extends base.html. Every value is escaped unless it is `Markup`.

    Args:
        template: A file in templates/.
        title: The page's name in the browser's tab.
        script: A JavaScript file in templates/. The browser is told to run that one alone.
        **values: What the template needs.
    """
    code = (files(__package__) / "templates" / script).read_text("utf-8") if script else ""
    digest = b64encode(sha256(code.encode()).digest()).decode()
    page = _ENVIRONMENT.get_template(template).render(
        values, title=title, script=Markup(code), script_digest=digest
    )
    # A file's name may hold bytes that are no text, and then the page could not be saved.
    return page.encode(errors="replace").decode()
