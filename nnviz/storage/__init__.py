"""Work in files: the .nnviz format, the document that the user has open, and its recovery copy."""
