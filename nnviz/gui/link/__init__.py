"""Between the widgets and the session: commands go one way, and snapshots the other."""
