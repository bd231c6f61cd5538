"""The kernel's Numba source. Start at `training.py`, then `passes.py` and `layers/dense.py`.

Everything works on raw pointers and allocates nothing, so `nnviz.kernel.network` checks shapes first.
"""
