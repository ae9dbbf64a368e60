"""The front ends, which draw events and answer questions, and the wording that they share."""
