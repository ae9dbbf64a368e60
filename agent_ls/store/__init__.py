"""Sessions on disk: the log, its replay and recovery, the archive and the undo copies."""
