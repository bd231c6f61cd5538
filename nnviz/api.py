from nnviz.training.run import Run as Run
