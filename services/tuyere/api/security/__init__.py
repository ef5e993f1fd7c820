"""Authentication, roles, sessions and security headers."""
