"""A table to read, not to edit. Tab leaves it, as it leaves any other control."""

from PySide6.QtWidgets import QTableWidget


class ReadOnlyTable(QTableWidget):
    def __init__(self, name: str, picks_rows: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        if picks_rows:
            self.setSelectionMode(self.SelectionMode.SingleSelection)
            self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
            self.setShowGrid(False)
            self.setAlternatingRowColors(True)
            self.verticalHeader().hide()
            self.horizontalHeader().setHighlightSections(False)
