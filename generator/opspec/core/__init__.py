"""The types that every layer shares. Nothing here runs a script or names a compiler."""
