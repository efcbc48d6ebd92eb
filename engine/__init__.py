"""Source bytes in, findings out. Nothing here touches git, the network or a cache."""
