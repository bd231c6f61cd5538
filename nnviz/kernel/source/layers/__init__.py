"""A file for each kind of layer, with its forward and backward pass side by side."""
