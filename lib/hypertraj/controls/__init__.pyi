from .diagnosis import tally as tally
from .floor import noise_floor as noise_floor
from .refit import refit_kappa as refit_kappa
from .variants import hurst_by_lag as hurst_by_lag
from .variants import radial_variants as radial_variants
from .variants import shuffled as shuffled
from .variants import steadied as steadied
