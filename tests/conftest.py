import os

from hypothesis import settings

from gapfit.pipeline.tracking.store import ENVIRONMENT

os.environ.update(ENVIRONMENT, GAPFIT_OFFLINE="1")

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
