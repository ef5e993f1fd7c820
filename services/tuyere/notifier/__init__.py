"""Telling other systems of alarms and cautions. `docs/integrator.md` is the manual."""
