"""Serves runtimes that have a Python interface over the worker protocol."""
