"""A `Run`, its timeline and its file, and the thread that drives one for the window."""
