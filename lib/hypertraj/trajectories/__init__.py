"""The result Dataset: its schema, selection, NetCDF storage and export."""
