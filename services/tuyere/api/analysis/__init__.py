"""The Analysis page's statistics, and its saved views."""
