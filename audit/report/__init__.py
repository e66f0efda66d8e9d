"""From a result to its reports. These modules format, and compute nothing."""
