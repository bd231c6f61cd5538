"""The one forward pass and the one backward pass.

`source/` is the Numba code. It is compiled once, in a child process, and kept as machine code.
The modules beside it lay out the buffers, check every shape and make the calls.
"""
