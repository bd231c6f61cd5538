"""A script that needs only NumPy."""

from nnviz.export import templates
from nnviz.export.model import Model


def render(model: Model) -> bytes:
    return templates.render("numpy.py.jinja", model)
