"""Run time and peak memory of a complete analysis."""

import footprint
import overhead

if __name__ == "__main__":
    overhead.main()
    footprint.main()
