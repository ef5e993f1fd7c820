"""The `tuyere` command: its arguments and its output."""
