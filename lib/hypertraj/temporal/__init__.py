"""The temporal network type: link spells, snapshot recipes and time binning."""
