"""Trials: scripts run in the user's interpreter, within limits, whatever they do."""
