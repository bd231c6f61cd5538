"""A C99 header with one function, which works on the stack."""

from nnviz.export import templates
from nnviz.export.model import Model


def render(model: Model) -> bytes:
    return templates.render("network.h.jinja", model)
