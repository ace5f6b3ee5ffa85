"""Help for those who write a front-end: a file to start from, and its checks."""
