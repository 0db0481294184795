"""Runs each benchmark beside its peer. Every module of `groups` is one group."""
