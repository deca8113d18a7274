"""Markdown with $formulas$ as HTML and MathML. It runs nothing and fetches nothing."""

from html import escape, unescape
from typing import Any
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

_ACTIVE = ("href", "style", "class", "id")  # attributes that a formula could set


def _formula(latex: str, options: dict[str, Any]) -> str:
    try:
        math = convert_to_element(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # the converter's errors share no base class
        return f"<code>{escape(latex)}</code>"
    for element in math.iter():
        element.text = element.text and unescape(element.text)  # symbols come as entities
        element.attrib = {k: unescape(v) for k, v in element.items() if k not in _ACTIVE}
    return tostring(math, encoding="unicode", short_empty_elements=False)


def _image_as_link(renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    address = tokens[index].attrs["src"]
    return f'<a href="{escape(address)}">{escape(tokens[index].content or address)}</a>'


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKDOWN.use(dollarmath_plugin, allow_labels=False, double_inline=True, renderer=_formula)
_MARKDOWN.add_render_rule("image", _image_as_link)


def paragraphs(text: str) -> str:
    return f'<div class="prose">{_MARKDOWN.render(text)}</div>'


def phrase(text: str) -> str:
    return _MARKDOWN.renderInline(text)
