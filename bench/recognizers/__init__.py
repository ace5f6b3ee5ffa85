"""The recognizers that judge a front-end, behind one interface."""
