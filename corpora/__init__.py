"""Speech sources, environments, and the multi-channel database (MEADB) made from them."""
