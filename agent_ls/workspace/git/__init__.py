"""Asks Git about the workspace's repositories."""
