"""What observes requests as they are sent."""
