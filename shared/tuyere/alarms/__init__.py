"""The rules of an alarm's life: priorities, handling, shelves and similar alarms."""
