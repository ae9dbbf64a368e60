"""The program that lists and searches a tree. It runs as a child, so a cancel can end it."""
