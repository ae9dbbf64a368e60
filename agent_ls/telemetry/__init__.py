"""Exports turns as OpenTelemetry traces."""
