"""The output's card, and a view for each kind of data."""
