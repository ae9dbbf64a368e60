"""Translates other agents' hook payloads, outputs and settings files to and from ours."""
