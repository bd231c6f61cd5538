"""The pages of the lower card."""
