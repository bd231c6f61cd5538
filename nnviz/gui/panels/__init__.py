"""The parts of the window that edit."""
