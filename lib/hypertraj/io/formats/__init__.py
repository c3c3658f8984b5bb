"""The raw formats of P1's data sources (App. A), one module per source."""
