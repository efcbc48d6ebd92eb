"""Each module measures one thing, and prints it beside its baseline. Run them as `python -m benchmarks.NAME`."""
