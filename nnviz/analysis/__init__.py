"""What can be learnt from a run: why it fails, what is inside it, and how its neighbours fare."""
