"""The load test: simulated alignments, sent at a set rate by Locust."""

import os

# Locust's fast client needs no patched standard library, and patching after `ssl` is unsafe.
os.environ["LOCUST_SKIP_MONKEY_PATCH"] = "1"
