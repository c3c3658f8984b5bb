"""Tables of links: detection and parsing of their layout, columns and dates."""
