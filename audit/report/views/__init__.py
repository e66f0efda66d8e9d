"""What each part of the report shows, and in which order. Views select and format the result's figures."""
