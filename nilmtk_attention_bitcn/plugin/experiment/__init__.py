"""Studies: a protocol file, checked, and run through NILMTK's `API`."""
