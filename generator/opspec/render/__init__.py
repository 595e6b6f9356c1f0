"""From a case to a standalone script. Rendering runs none of the spec's code."""
