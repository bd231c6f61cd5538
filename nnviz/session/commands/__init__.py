"""All that the window can ask of a session, by name. Each runs on the worker, with the session first.

A command that returns text has something to tell the user.
"""
