"""This folder goes on the program's PYTHONPATH, so it holds nothing but `sitecustomize`."""
