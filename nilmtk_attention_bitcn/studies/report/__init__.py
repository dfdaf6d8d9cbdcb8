"""A study's results as tables, figures and findings, in four formats."""
