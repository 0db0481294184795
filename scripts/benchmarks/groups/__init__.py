"""Each module's docstring says what it compares, and its `run()` yields `Comparison`s or raises `UnavailableError`."""
