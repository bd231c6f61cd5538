"""The window. Panels edit the recipe, views draw snapshots, and one controller links them to the worker."""
