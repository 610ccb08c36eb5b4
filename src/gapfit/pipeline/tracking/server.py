"""What `gapfit ui` runs inside MLflow's server, before its first request."""

import asyncio
import sys


def event_loop() -> asyncio.AbstractEventLoop:
    """For uvicorn's --loop, which lets code into that process without an installed plug-in."""
    # MLflow tries to import its login plug-in anew at each search, and other requests crash on
    # the half-made module. This server has no logins, so the import may as well fail at once.
    sys.modules["mlflow.server.auth"] = None  # type: ignore[assignment]
    return asyncio.new_event_loop()
