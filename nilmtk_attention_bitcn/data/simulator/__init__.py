"""Made-up homes: their machines, the habits that use them, and the meter that sees them."""
