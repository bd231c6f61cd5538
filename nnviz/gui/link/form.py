"""Controls that each stand for one path in the recipe."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtWidgets import QLayout, QWidget

from nnviz.experiment import Experiment, View
from nnviz.experiment.choices import Choice
from nnviz.gui.kit import theme
from nnviz.gui.kit.boxes import STRETCH, Item, boxed, column, label, row, sized
from nnviz.gui.kit.icons import icon
from nnviz.gui.kit.widgets import NumberBox, Picker, Slider, Switch, Tool
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.part import Part
from nnviz.session.snapshot import Snapshot

_ONE_LINERS = (
    "samples",
    "noise",
    "test_fraction",
    "validation_fraction",
    "label_noise",
    "loss",
    "optimizer",
    "learning_rate",
    "batch_size",
    "penalty",
    "balance",
)


def setting(experiment: Experiment, path: str) -> Any:
    """The value in force, which may be a default that the recipe leaves out."""
    section, _, key = path.partition(".")
    if section == "data":
        return experiment.data.setting(key)
    if section == "layers" and int(key.partition(".")[0]) >= len(experiment.layers):
        return None  # the layer has gone, and its card is about to
    if section == "optimizer" and key in experiment.optimizer.constants:
        return experiment.optimizer.constants[key]
    return experiment.value(path)


def is_brief(offer: View) -> bool:
    """Whether the data and training controls on offer fit on one line, and so need no sidebar."""
    offered = [name for name in (*_ONE_LINERS, "data", "features", "schedule", "steps") if offer.offers(name)]
    return len(offered) <= 2 and set(offered) <= set(_ONE_LINERS)


class Form(Part):
    """Widgets hold no state: they send edits, and show whatever the recipe then says."""

    def __init__(self, controller: Controller, offer: View, inline: bool = False) -> None:
        super().__init__(controller)
        self.offer = offer
        self.inline = inline
        self._followers: list[Callable[[Experiment], object]] = []
        self._shown: tuple[Experiment, int] | None = None

    def follow(self, follower: Callable[[Experiment], object]) -> None:
        self._followers.append(follower)
        follower(self.controller.snapshot.experiment)

    def present(self, snapshot: Snapshot) -> None:
        shown, serial = self._shown or (None, None)
        is_new = shown is not snapshot.experiment or serial != snapshot.serial
        if is_new and self.controller.settled:  # with commands on their way, it would pull the controls back
            self._shown = snapshot.experiment, snapshot.serial
            for follower in self._followers:
                follower(snapshot.experiment)

    def _bound[C: (NumberBox, Picker, Switch)](self, widget: C, path: str) -> C:
        self.follow(lambda experiment: widget.set_value(self._value(experiment, path)))
        return widget

    def _value(self, experiment: Experiment, path: str) -> Any:
        if path == "data.test_fraction":  # whose default depends on the rows
            examples = self.controller.snapshot.dataset.examples
            if examples.test_rows and experiment.data.test_fraction is None:
                return round(examples.test_rows / len(examples.x), 2)
            return experiment.data.test_share(len(examples.x))
        return setting(experiment, path)

    def _editor(self, path: str) -> Callable[..., None]:
        section, _, key = path.partition(".")
        if section == "view":
            return lambda value: self.controller.set_view(**{key: value})
        return lambda value, gesture=None: self.controller.edit({path: value}, gesture)

    def picker(
        self,
        name: str,
        path: str,
        options: Mapping[Any, Choice | str],
        chosen: Callable[[Any], object] | None = None,
    ) -> Picker:
        return self._bound(Picker(name, options, chosen or self._editor(path)), path)

    def number(
        self,
        name: str,
        path: str,
        explanation: str,
        whole: bool = False,
        empty: str = "",
        entered: Callable[[Any], object] | None = None,
    ) -> NumberBox:
        return self._bound(NumberBox(name, entered or self._editor(path), explanation, whole, empty), path)

    def switch(self, name: str, path: str, explanation: str) -> Switch:
        return self._bound(Switch(name, self._editor(path), explanation), path)

    def slider(
        self, name: str, path: str, stops: Iterable[Any], explanation: str, whole: bool = False
    ) -> QWidget:
        """A slider, with its name and a box to type in above it."""
        box = self.number(name, path, explanation, whole)
        slider = Slider(f"{name} slider", stops, explanation)
        slider.moved.connect(self._editor(path))
        slider.moved.connect(lambda value, _: box.set_value(value))
        self.follow(lambda _: slider.set_value(box.value() or 0))
        if self.inline:
            return boxed(row(label(name, "muted"), sized(slider, 110), sized(box, 62), spacing=8))
        return boxed(column(row(label(name, "muted"), STRETCH, sized(box, 76)), slider, spacing=0))

    def stack(self, *items: Item) -> QLayout:
        return row(*items, spacing=14) if self.inline else column(*items)

    def only_if(self, condition: Callable[[Experiment], object], *widgets: QWidget) -> QWidget:
        holder = boxed(column(*widgets))
        holder.setParent(self)  # without a parent, it would flash up as a window
        self.follow(lambda experiment: holder.setVisible(bool(condition(experiment))))
        return holder

    def offered(self, **groups: Callable[[], Iterable[QWidget]]) -> list[QWidget]:
        """The widgets of those controls that the recipe's [view] offers."""
        return [
            widget for control, build in groups.items() if self.offer.offers(control) for widget in build()
        ]


class Fold(QWidget):
    """More controls behind one button. They are built when first wanted."""

    def __init__(self, controller: Controller, key: str, name: str, build: Callable[[], QLayout]) -> None:
        super().__init__()
        self._controller = controller
        self._key = key
        self._build = build
        self._content: QWidget | None = None
        self.button = Tool(name, self._toggle, symbol="right")
        self.button.setText("More")
        self._layout = column(row(self.button, STRETCH))
        self.setLayout(self._layout)
        controller.view_changed.connect(self._follow)
        self._follow()

    def _toggle(self) -> None:
        self._controller.set_view(unfolded=sorted(set(self._controller.view.unfolded) ^ {self._key}))

    def _follow(self) -> None:
        is_open = self._key in self._controller.view.unfolded
        if is_open and self._content is None:
            self._content = boxed(self._build())
            self._layout.addWidget(self._content)
        if self._content:
            self._content.setVisible(is_open)
            self.button.setIcon(icon("down" if is_open else "right", theme.colours.muted))
