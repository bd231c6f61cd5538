"""Marking: a student's network against the teacher's scene, and a folder of hand-ins as a table."""
