"""Internal utilities: argument checks, atomic files, label indexing, SIMD intrinsics, progress."""
