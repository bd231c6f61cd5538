"""Windows that open beside the main one. None of them stops the training."""
