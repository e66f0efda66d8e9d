"""What every step may use: errors, text, arrays, signals and safe writing."""
