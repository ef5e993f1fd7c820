"""What people enter by hand: the entries, their checks, and the records that they become."""
