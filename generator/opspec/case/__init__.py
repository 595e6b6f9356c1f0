"""Cases: specs with every number bound."""
