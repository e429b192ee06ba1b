"""From a ledger and a suspect to a verdict. `modelshield verify` is a thin layer over `verify`."""

from modelshield.detection.verdict import Verdict
from modelshield.verification.inquiry import verify
from modelshield.verification.options import Options

__all__ = ["Options", "Verdict", "verify"]
