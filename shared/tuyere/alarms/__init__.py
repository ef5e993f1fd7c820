"""The rules of alarms, as pure functions. `storage.alarms` reads and writes what they decide."""
