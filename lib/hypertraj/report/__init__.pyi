from .summary import cautions as cautions
from .summary import findings as findings
