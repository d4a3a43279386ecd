"""A model's Markdown and LaTeX as HTML. No stored text becomes a tag, a link or an image."""

import re
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup

from rotmem import structured

MAX_CHARS = 50_000
MAX_FORMULA_CHARS = 2000
_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}"
# Two prices in a line are no formula: a closing $ has no space before it and no digit after it.
_FORMULA = re.compile(
    r"\$\$(?P<block>.+?)\$\$|\\\[(?P<display>.+?)\\\]|\\\((.+?)\\\)"
    r"|\$((?:[^\s$\\]|\\.)(?:(?:[^$\\\n]|\\.)*?(?:[^\s$\\]|\\.))?)\$(?!\d)"
    rf"|(\\boxed{_BRACED})",
    re.S,
)
_ELEMENTS = """math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover
    munderover mtable mtr mtd menclose mstyle mpadded"""
_ATTRIBUTES = {"*": {"display", "stretchy", "mathvariant", "linethickness"}}


def rendered(text: str) -> Markup:
    if len(text) > MAX_CHARS or structured.unfenced(text):
        return Markup('<pre class="text">{}</pre>').format(text)
    return Markup(_markdown.render(text))


def answer(text: str) -> Markup:
    """A final answer has lost the marks around its formula."""
    is_latex = re.search(r"\\[a-zA-Z%$]|[_^]\{", text) and not structured.unfenced(text)
    return _formula(text.strip("$"), "inline") if is_latex else Markup.escape(text)


def _formula(latex: str, display: str) -> Markup:
    try:
        mathml = convert(latex.replace("<", r"\lt ").replace(">", r"\gt "), display=display)
    except Exception:  # it raises many kinds on LaTeX that it does not know
        return Markup.escape(latex)
    return Markup(nh3.clean(mathml, set(_ELEMENTS.split()), attributes=_ATTRIBUTES))


def _read_formula(state: StateInline, silent: bool) -> bool:
    found = _FORMULA.match(state.src, state.pos, min(state.posMax, state.pos + MAX_FORMULA_CHARS))
    if found and not silent:
        display = "block" if found.lastgroup else "inline"
        formula = _formula(found[found.lastindex or 0], display)
        state.push("html_inline", "", 0).content = str(
            formula
        )  # Markup would escape its neighbours
    state.pos = found.end() if found else state.pos
    return bool(found)


def _as_written(_: Any, tokens: Any, at: int, *rest: Any) -> str:
    return str(tokens[at].markup)


_markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
_markdown.disable(["link", "image", "autolink", "reference", "lheading", "code", "entity"])
_markdown.inline.ruler.before("escape", "formula", _read_formula)
for _rule in ("em_open", "em_close"):  # 3*4*5 is a product
    _markdown.add_render_rule(_rule, _as_written)
for _rule in ("th_open", "td_open"):  # the page's policy forbids their style
    _markdown.add_render_rule(_rule, lambda _, tokens, at, *rest: f"<{tokens[at].tag}>")
