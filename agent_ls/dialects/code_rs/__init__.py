"""The dialect of code-rs."""
