"""What is behind a window, with no Qt: the document, playback, undo, and the thread that owns them."""
