"""The sample export: a simulated shop that knows who really caused each event."""
