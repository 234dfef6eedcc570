"""Archives, which keep sessions after their logs are gone."""
