"""What `receive` and `send` do without --service: Quick Share."""
