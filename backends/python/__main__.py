"""The Python worker, as assay-worker starts it: python3 FOLDER ADAPTER ARGUMENT [KEY=VALUE...]."""

import os
import sys

from assay_worker.serve import serve

if __name__ == "__main__":
    adapter, argument, *options = sys.argv[1:]
    del sys.argv[1:]  # Some backends parse the command line when they are imported.
    if os.environ.pop("ASSAY_FORK_SERVER", None):
        from assay_worker.fork_server import fork_workers

        fork_workers(adapter)
    serve(adapter, argument, dict(option.split("=", 1) for option in options))
