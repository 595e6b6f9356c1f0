"""What opspec keeps on disk: folders whose files it can tell from the user's, and the trial store."""
