"""What each command does."""

from nnviz.commands import lessons, sweeping, tables, training

COMMANDS = {
    "list": lessons.list_all,
    "train": training.train,
    "inspect": tables.inspect,
    "predict": tables.predict,
    "export": training.export,
    "sweep": sweeping.sweep,
    "mark": lessons.mark,
}
