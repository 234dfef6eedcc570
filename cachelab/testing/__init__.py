"""The pytest plugin, with the fixture `prompt_cache`. Every pytest run loads `plugin`, which imports only pytest."""
