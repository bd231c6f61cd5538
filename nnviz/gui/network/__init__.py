"""The network's card: the layer designer over the live diagram."""
