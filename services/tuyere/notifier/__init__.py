"""Sends alarms and cautions to other systems by webhook. `docs/integrator.md` is the manual."""
