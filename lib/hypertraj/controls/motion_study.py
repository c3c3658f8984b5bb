"""The motion test's curves, public as ``ht.controls.study_motion``.

lazy_loader exports only from a package's own modules, hence this one.
"""

from hypertraj.motion.study import MotionStudy, study_motion

__all__ = ["MotionStudy", "study_motion"]
