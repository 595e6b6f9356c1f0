"""From a log to a spec. It needs no framework, and builds code only from numbers and known op names."""
