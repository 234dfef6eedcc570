"""OpenTelemetry's JSON lines, as the collector's file exporter writes them."""
