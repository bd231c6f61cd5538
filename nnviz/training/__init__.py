"""A `Run`: one network being trained, with a past that it can return to."""
