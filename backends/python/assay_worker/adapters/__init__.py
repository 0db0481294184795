"""One module per SPEC name, each with `open_runtime(argument, **options)`."""
