"""A program that unpacks workbooks, in a process of its own."""
