"""The search for a smaller failing case. It sees numbers and answers, never a framework."""
