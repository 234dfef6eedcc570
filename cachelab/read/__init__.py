"""Files to entries. All that is particular to an agent ends here."""
