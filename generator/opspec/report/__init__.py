"""What users read: result folders, reports and tables."""
