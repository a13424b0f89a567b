"""Sphinx's settings for the manual, which `make docs` builds."""

import re
import subprocess
import sys

from sphinx.application import Sphinx

import nube

project = "nube"
release = nube.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "docs/index"
include_patterns = ["docs/**", "README.md", "CHANGELOG.md", "tests/data/README.md"]
exclude_patterns = [".*", "build", "target"]
templates_path = ["_templates"]

# Headings get the anchors that GitHub gives them, so one link serves both.
myst_heading_anchors = 4
myst_enable_extensions = ["html_image"]

# Curly quotes would spoil arguments such as "auto" for whoever copies them.
smartquotes = False

add_module_names = False
default_role = "py:obj"
autodoc_default_options = {"members": True, "inherited-members": "object, Mapping"}
# The docstrings give the types, in words.
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"
# Methods inherited from scikit-learn refer to its own guide and glossary.
suppress_warnings = ["ref.ref", "ref.term"]

html_theme = "furo"
html_title = f"nube {release}"
html_additional_pages = {"index": "redirect.html"}
html_copy_source = html_show_copyright = False


def add_navigation(app: Sphinx, name: str, source: list[str]) -> None:
    """Make the sidebar from the front page's tables, so that the page stays plain Markdown."""
    if name != root_doc:
        return
    for section in source[0].split("\n## ")[1:]:
        if links := re.findall(r"^\| \[(.+?)\]\((.+?)\.(?:md|rst)\)", section, re.MULTILINE):
            entries = "\n".join(f"{title} <{page}>" for title, page in links)
            caption = section.splitlines()[0]
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n"


def add_flags(app: Sphinx, name: str, source: list[str]) -> None:
    """Follow the command's page with its own help."""
    if name == "docs/reference/command":
        command = ["-m", "typer", "nube._cli.commands", "utils", "docs", "--name", "nube"]
        page = subprocess.check_output([sys.executable, *command], encoding="utf-8")
        source[0] += page.partition("\n")[2]


def skip_member(app: Sphinx, kind: str, name: str, *_: object) -> bool | None:
    """Leave out scikit-learn's plumbing, which is long and the same on every estimator."""
    plumbing = r"[gs]et_params|set_output|set_\w+_request|get_metadata_routing"
    return True if re.fullmatch(plumbing, name) else None


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
    app.connect("source-read", add_flags)
    app.connect("autodoc-skip-member", skip_member)
