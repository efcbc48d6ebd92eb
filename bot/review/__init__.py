"""Review a change, and decide what to post on any forge."""
