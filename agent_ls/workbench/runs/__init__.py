"""The runs of hooks that are kept, so that they can be looked at and tried again."""
