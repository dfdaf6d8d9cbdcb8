"""Meter files as people bring them, read into regular tables of watts."""
