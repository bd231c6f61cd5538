"""An empty canvas to draw on.

It is ordinary data: a point for each class, which between them set the plot's range, and all erased.
"""

from nnviz.experiment import Data, Edit

CLASSES = "ABCDEF"
REACH = 0.8
TITLE = "My drawing"


def empty(classes: int, drawn: tuple[Edit, ...] = ()) -> Data:
    """With no classes, it is for a curve."""
    corners = [(-REACH, -REACH), *[(REACH, REACH)] * max(classes - 1, 1)]
    labelled = [(*corner, name) for corner, name in zip(corners, CLASSES, strict=False)]
    return Data(
        points=tuple(labelled if classes else corners),
        columns=("x", "y", "class") if classes else ("x", "y"),
        task="classification" if classes else "regression",
        test_fraction=0,
        standardize=False,
        edits=(*(Edit(row=row) for row in range(len(corners))), *drawn),
    )
