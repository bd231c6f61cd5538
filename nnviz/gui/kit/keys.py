"""Each action's keys. On a Mac, Qt reads Ctrl as ⌘."""

import sys

from PySide6.QtGui import QKeySequence

Key = QKeySequence.StandardKey

# The first is the one that menus and hints show, so it must need no AltGr on any common keyboard.
KEYS: dict[str, tuple[str | Key, ...]] = {
    "new": (Key.New,),
    "open": (Key.Open,),
    "save": (Key.Save,),
    "save as": ("Ctrl+Shift+S",),
    "export": ("Ctrl+E",),
    "record": ("Ctrl+G",),
    "quit": ("Ctrl+Q",),
    "undo": (Key.Undo,),
    "redo": (Key.Redo, "Ctrl+Y", "Ctrl+Shift+Z"),
    "paste": ("Ctrl+V",),
    "formula": ("Ctrl+F",),
    "columns": ("Ctrl+T",),
    "add layer": ("Ctrl+K",),
    "weights": ("Ctrl+Shift+W",),
    "notes": ("F2",),
    "play": ("Space",),
    "step": ("Ctrl+Right",),
    "epoch": ("Ctrl+Shift+Right",),
    "back": ("Ctrl+Left",),
    "start": ("Ctrl+Home",),
    "end": ("Ctrl+End",),
    "reset": ("Ctrl+R",),
    "new seed": ("Ctrl+D",),
    "faster": ("Ctrl+Shift+Up", "Ctrl+]"),
    "slower": ("Ctrl+Shift+Down", "Ctrl+["),
    "instant": ("Ctrl+I",),
    "raise rate": ("Ctrl+Up",),
    "lower rate": ("Ctrl+Down",),
    "fix": ("Ctrl+Return",),
    "pin": ("Ctrl+P",),
    "seeds": ("Ctrl+Shift+D",),
    "race": ("Ctrl+Shift+O",),
    "race activations": ("Ctrl+Shift+A",),
    "show loss": ("Ctrl+1",),
    "show layers": ("Ctrl+2",),
    "show step_through": ("Ctrl+3",),
    "show compare": ("Ctrl+4",),
    "show seeds": ("Ctrl+5",),
    "show sweep": ("Ctrl+6",),
    "show landscape": ("Ctrl+7",),
    "next stage": ("Ctrl+J", "Ctrl+."),
    "previous stage": ("Ctrl+Shift+J", "Ctrl+,"),
    "enlarge network": ("Ctrl+8",),
    "enlarge output": ("Ctrl+9",),
    "enlarge page": ("Ctrl+/",),
    "advice": ("Ctrl+Shift+H",),
    "present": (Key.FullScreen, "F11"),
    "zoom in": ("Ctrl++", "Ctrl+="),
    "zoom out": ("Ctrl+-",),
    "zoom reset": ("Ctrl+0",),
    "gallery": ("Ctrl+L",),
    "next": ("PgDown",),
    "previous": ("PgUp",),
    "reset scene": ("Ctrl+Shift+R",),
    "everything": ("Ctrl+Shift+E",),
    "add scene": ("Ctrl+Shift+N",),
    "earlier": ("Ctrl+Shift+PgUp",),
    "later": ("Ctrl+Shift+PgDown",),
    "remove scene": ("Ctrl+Shift+Del",),
    "about": ("F1",),
}
TAKEN_ON_A_MAC = ("Ctrl+,", "Ctrl+.")  # Settings, and Cancel


def of(action: str) -> list[QKeySequence]:
    keys = []
    for each in KEYS.get(action, ()):
        if not (sys.platform == "darwin" and each in TAKEN_ON_A_MAC):
            keys += [QKeySequence(each)] if isinstance(each, str) else QKeySequence.keyBindings(each)
    return list({key.toString(): key for key in keys}.values())  # a key listed twice would do nothing


def name(action: str) -> str:
    """As this system writes it."""
    return of(action)[0].toString(QKeySequence.SequenceFormat.NativeText)
