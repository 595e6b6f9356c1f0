"""The trials of one spec, with the checks that make their verdicts safe to report."""
