"""Times whole processes on synthetic data, beside Aequitas and Fairlearn. See docs/performance.md."""
