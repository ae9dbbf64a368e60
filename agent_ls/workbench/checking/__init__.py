"""Findings, fixes, completion and hover for hook files and files of cases."""
