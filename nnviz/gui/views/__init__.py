"""The parts of the window that draw. None computes on the network: they ask the worker through probes."""
