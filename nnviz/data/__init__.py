"""From a recipe's [data] section to the float32 tables that the kernel trains on.

`sources.load` gives `Examples` in the user's own units; `Dataset` edits, splits and encodes them.
"""
