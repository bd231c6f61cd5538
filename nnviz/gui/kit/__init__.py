"""Colours, icons, boxes and controls. None of them knows about a run."""
