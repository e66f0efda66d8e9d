"""Charts: plain descriptions, drawn as SVG with matplotlib."""
