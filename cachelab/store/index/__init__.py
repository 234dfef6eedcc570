"""Read only what changed. All that this keeps is in the cache folder, and deleting that loses nothing."""
