"""A front-end of any kind behind one interface: Python, a program or a folder."""
