import os

from hypothesis import settings

# Tests run two at a time, and torch's threads slow each other down when they share cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
